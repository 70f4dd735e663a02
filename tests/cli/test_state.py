import json
import os
import shutil
import subprocess
from contextlib import suppress

import pytest

from continuity.text import width
from tests.support import CONTINUITY


def on_terminal(box, *arguments, env=None):
    ours, theirs = os.openpty()
    output = b""
    with subprocess.Popen([CONTINUITY, *arguments], stdout=theirs, cwd=box.root, env=box.env | (env or {})):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end is closed
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode()


def read_only(box, folder, *arguments, cwd=None):
    """Runs a command with the folder mounted read-only, which binds root too."""
    unshare, mount = shutil.which("unshare"), shutil.which("mount")
    if not (unshare and mount) or subprocess.run([unshare, "-rm", mount, "--bind", folder, folder]).returncode:
        pytest.skip("needs a mount namespace")
    script = f'{mount} --bind "$0" "$0" && {mount} -o remount,bind,ro "$0" && exec "$@"'
    command = [unshare, "-rm", "sh", "-c", script, folder, CONTINUITY, *arguments]
    return subprocess.run(command, cwd=cwd or box.root, env=box.env, capture_output=True, encoding="utf-8")


def test_with_no_store_it_says_how_to_begin(sandbox):
    text = sandbox.run("state").stdout
    assert "main @" in text and "continuity install" in text
    assert sandbox.json("state")["lines"] == []
    assert not (sandbox.root / ".continuity").exists()


def test_three_lines_are_aligned_and_under_1500_bytes(project):
    for name in ("billing", "覆盖网络线", "search-index"):
        project.open_line(name, "--file", "vat.py", "--note", f"On {name}, drafts keep the old rounding until May.")
    project.write("vat.py", "changed\n")
    text = project.run("state").stdout
    assert len(text.encode()) < 1500
    starts = [width(row.partition(".continuity/")[0]) for row in text.splitlines() if ".continuity/" in row]
    assert starts == starts[:1] * 3


def test_a_line_shows_all_of_itself_and_nothing_of_another(lines):
    more = "## Constraints\n- No  downtime\n## Decisions\nHalf-even\n## Dead ends\nFloats\n"
    lines.run("handoff", "billing", "-", "--verify", "make check", stdin=more)
    for number in range(4):
        lines.run("note", "add", "billing", f"Fact {number}")
    text = lines.run("state", "--line", "BIL").stdout
    wanted = ["The goal of billing", "- No  downtime", "2. Migrate", "make check", "Half-even", "Floats", "Fact 1"]
    assert sorted(wanted, key=text.index) == wanted
    assert "search" not in text and "Fact 0" not in text


def test_a_broken_bundle_hides_no_other(lines):
    lines.bundle().write_text("---\nstatus: open\nfiles: [a\n---\n## Goal\nShip\n")
    lines.bundle("gbk").write_bytes("## Goal\n上线\n".encode("gbk"))
    lines.bundle("link").symlink_to(lines.write("secret.md", "## Goal\nA secret\n"))
    text = lines.run("state").stdout
    assert "lines/billing.md:" in text and "lines/gbk.md:2:" in text and "lines/link.md:1:" in text
    assert text.count("BROKEN") == 3 and "`continuity state --line search` and do" in text


def test_done_marks_and_a_claim_of_done(project):
    project.bundle().write_text("## Goal\nShip\n## Next\n1. ✅ A\n2. ~~B~~\n3. C [complete]\n4. D 未完成\n")
    assert project.line("billing")["next"] == ["D 未完成"]
    project.bundle().write_text("---\nstatus: done\n---\n" + project.bundle().read_text())
    project.run("handoff", "billing")
    line = project.line("billing")
    assert (line["status"], line["remarks"]) == ("awaiting-check", ["it says `status: done` but lists open steps"])


def test_colour_only_on_a_terminal_and_never_from_users_text(project):
    project.open_line("billing", "--note", "a\x1b]0;title\x07", steps=["b\x1b[2J\u202ec\x9b"])
    for arguments in (["state"], ["state", "--line", "billing"], ["note", "list"], ["state", "--json"]):
        assert set(project.run(*arguments).stdout).isdisjoint("\x1b\x07\u202e\x9b")
    assert project.line("billing")["next"] == ["b\x1b[2J\u202ec\x9b"]
    painted = on_terminal(project, "state")
    assert "\x1b[32m" in painted and "\x1b[2J" not in painted
    assert "\x1b" not in on_terminal(project, "state", env={"NO_COLOR": "1"})
    assert "\x1b" not in on_terminal(project, "log", "billing", "--show", "1")


@pytest.mark.parametrize("words", ["state --line B", "handoff b", "note add b", "-C . gen-prompt b"])
def test_names_are_completed(project, words):
    for name in ("billing", "search"):
        project.bundle(name).write_text("## Goal\nShip\n")
    asked = {"COMP_WORDS": f"continuity {words}", "COMP_CWORD": str(len(words.split()))}
    assert project.run(env=asked | {"_CONTINUITY_COMPLETE": "bash_complete"}).stdout == "plain,billing\n"


def gbk_locale(folder):
    command = [shutil.which("localedef") or "false", "-f", "GBK", "-i", "zh_CN", folder / "zh_CN.GBK"]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs localedef and its sources")
    return {"LOCPATH": str(folder), "LC_ALL": "zh_CN.GBK"}


@pytest.mark.parametrize(
    "locale",
    [
        lambda folder: {"PYTHONIOENCODING": "gbk"},
        lambda folder: {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        gbk_locale,
    ],
)
def test_text_is_intact_under_any_locale(sandbox, locale):
    sandbox.env |= locale(sandbox.folder)
    sandbox.root = sandbox.root.rename(sandbox.folder / "AI技能")
    sandbox.commit("修复计费")
    sandbox.write("税率.py", "x\n")
    sandbox.run("init")
    sandbox.run("handoff", "计费一线", "-", "--goal", "统一 ✅ 上线", stdin="## 下一步\n1. ✅ 甲\n2. 乙\n")
    sandbox.write("税率.py", "y\n")
    line = sandbox.line("计费一线")
    assert (line["goal"], line["next"], line["stale"]) == ("统一 ✅ 上线", ["乙"], ["税率.py changed"])
    assert sandbox.bundle("计费一线").exists()
    assert "统一 ✅ 上线" in sandbox.agent().prompt("continuity state --line 计费一线").context


@pytest.mark.parametrize("run_state", [True, False])
def test_readers_work_on_a_read_only_store(lines, run_state):
    store = lines.root
    lines.bundle().write_text("## Goal\nThe goal of billing\n## Next\n- Edited\n")
    if not run_state:
        lines.forget_record()
    for arguments in ("state", "state --line billing", "gen-prompt billing", "note list", "log billing"):
        done = read_only(lines, store, *arguments.split())
        assert (done.returncode, done.stderr) == (0, "")
    for arguments in ("handoff billing", "note add billing x"):
        assert json.loads(read_only(lines, store, *arguments.split(), "--json").stdout)["reason"] == "cannot_write"


def test_a_sandboxed_worktree_writes_a_draft_that_loses_nothing(lines):
    side, note = lines.worktree(), "`vat.total` is done.\n## Next\nis no heading"
    done = read_only(lines, lines.root, "handoff", "billing", "--done", "1", "--note", note, "--json", cwd=side)
    assert json.loads(done.stdout)["status"] == "drafted"
    lines.run("handoff", "billing", cwd=side)
    line = lines.line("billing")
    assert (line["next"], line["notes"][0]["text"]) == (["Migrate drafts"], note)


def test_deleting_run_loses_no_bundle_or_note(lines):
    lines.run("note", "add", "billing", "A fact")
    before = lines.json("state")
    shutil.rmtree(lines.root / ".git/continuity")
    assert lines.json("state") == before
    assert "not the sealed one" in lines.run("handoff", "billing", "--goal", "Other", code=1).stderr


@pytest.mark.parametrize("junk", [b"", b"junk" * 4096])
def test_damaged_run_state_is_said_and_the_lock_is_not_called_free(lines, junk):
    lines.run("state")
    for path in [lines.root / ".git/continuity/state.db", *lines.root.glob(".git/continuity/cache/**/*.cache")]:
        path.write_bytes(junk)
    lines.bundle().write_text("## Goal\nThe goal of billing\n## Next\n- Edited\n")
    for arguments in ([], ["--line", "billing"]):
        text = lines.run("state", *arguments).stdout
        assert "[lock]   unknown" in text and "doctor --repair" in text and "1. Edited" in text
    assert lines.json("gen-prompt", "billing")["line"] == "billing"


def test_a_bad_config_is_named_and_the_last_good_one_applies(lines):
    lines.write(".continuity/config.yaml", "language: zh\n")
    lines.run("state")
    lines.write(".continuity/config.yaml", "language: zh\nautomation: {notify: touch x}\n")
    text = lines.run("state", "--line", "billing").stdout
    assert ".continuity/config.yaml:2:" in text and "目标" in text
    assert lines.json("handoff", "billing", code=1)["reason"] == "bad_config"


def test_refusals_in_json(lines):
    lines.open_line("billing2")
    for arguments, reason, code in [
        ("state --line x", "unknown_line", 1),
        ("state --line bil", "ambiguous_line", 1),
        ("done sea", "unknown_line", 1),
        ("log billing --show 9", "unknown_version", 1),
        ("note retract 0000 --why x", "unknown_note", 1),
        ("handoff new", "no_goal", 1),
        ("handoff billing --file ../x", "bad_file", 1),
        ("handoff billing --note \udcff", "not_utf8", 1),
        ("handoff billing missing.md", "usage", 2),
        ("state --nonsense", "usage", 2),
        ("-C missing state", "usage", 2),
    ]:
        refusal = lines.json(*arguments.split(), code=code)
        assert (refusal["status"], refusal["reason"]) == ("refused", reason)
    assert "billing, billing2, search" in lines.run("state", "--line", "x", code=1).stderr


def test_a_steps_own_numbered_list_does_not_pass_for_steps(project):
    project.open_line(steps=["Round:\n1. net\n2. gross", "Ship"])
    assert "1. Round:\n   1. net\n   2. gross\n2. Ship\n" in project.run("state", "--line", "billing").stdout
