import os
import re
import stat
import time
from html.parser import HTMLParser

import pytest

from continuity.audit.terminal import sparkline
from continuity.rules.anchor import state_mark
from continuity.store import database
from continuity.store.paths import Store
from continuity.store.rows import Version
from continuity.store.session import Session
from tests.audit.transcripts import START, Claude, CodeBuddy, Codex, Gemini, failed_hop, generated

HOSTILE = "</title><script>alert(1)</script>[bold red]\x1b[2J{{ 7*7 }}"


def hop(line, session, start=START, kind=Claude):
    return kind(session, start=start).prompt(generated(line)).hook(state_mark(line)).shell("make").say("Done.")


def ids(report):
    return [session["id"] for session in report["sessions"]]


def put(project, table, row):
    db = database.connect(Store(str(project.root)), 5)
    getattr(db, table).put(row)


def session_row(project, session, **fields):
    return Session(
        id=session,
        tree=str(project.root),
        started=START,
        pulse={},
        fired={},
        running={},
        watched={},
        edited={},
        **fields,
    )


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def count(self, kind):
        """Without the one in the key."""
        return sum(attributes.get("class") == kind for _, attributes in self.tags) - 1


def test_the_gate_fails_the_failed_hop_and_shows_why(sandbox):
    path = failed_hop(Claude()).save(sandbox.folder / "hop.jsonl")
    done = sandbox.run("audit", path, "--max-calls", "10", code=1)
    for words in ("40 tool calls, and --max-calls is 10", "first seen on call 37 of 40", "no bundle path"):
        assert words in done.stdout
    assert "1 session made more than 10 calls" in done.stderr
    assert sandbox.json("audit", path, "--max-calls", "39", code=1)["over_limit"] == ["s1"]
    sandbox.run("audit", path, "--max-calls", "40")
    assert not (sandbox.root / ".continuity").exists()


def test_a_lines_hops_in_order_with_totals(sandbox):
    folder = sandbox.folder / "all"
    hop("Billing", "second", START + 100, Codex).save(folder / "a.jsonl")
    hop("Billing", "first").save(folder / "b.jsonl")
    failed_hop(hop("bills", "other")).save(folder / "c.jsonl")
    report = sandbox.json("audit", folder, "--line", "billi", "--max-calls", "5")
    assert (ids(report), report["line"], report["totals"]["requests"]) == (["first", "second"], "Billing", 4)
    for name, reason in (("bill", "ambiguous_line"), ("tax", "unknown_line")):
        refusal = sandbox.json("audit", folder, "--line", name, code=1)
        assert refusal["reason"] == reason
        assert "Billing, bills" in refusal["message"]


def test_nothing_to_read_is_a_refusal(sandbox):
    assert sandbox.json("audit", code=1)["reason"] == "no_transcripts"
    assert sandbox.json("audit", "gone.jsonl", code=1)["reason"] == "no_such_file"
    assert "vat.py is not a transcript" in sandbox.run("audit", "vat.py", code=1).stderr


def test_by_default_it_reads_this_projects_transcripts(sandbox):
    home, inner = sandbox.home, sandbox.write("src/a.py", "").parent
    places = {"own": sandbox.root, "inner": inner, "side": sandbox.worktree(), "other": sandbox.folder / "shop-old"}
    for name, cwd in places.items():
        folders = {
            Claude: home / ".claude/projects" / re.sub(r"[\W_]", "-", str(cwd)),
            CodeBuddy: home / ".workbuddy/projects" / re.sub("[/-]+", "-", str(cwd)).strip("-"),
            Codex: home / ".codex/sessions/2027/01/02",
            Gemini: home / ".gemini/tmp" / name / "chats",
        }
        for kind, folder in folders.items():
            kind(f"{name} {kind.__name__}", cwd).prompt("Go.").say("Done.").save(folder / f"rollout-{name}.jsonl")
        sandbox.write(folders[Gemini].parent / ".project_root", str(cwd))
    expected = {f"{name} {kind.__name__}" for name in ("own", "inner", "side") for kind in folders}
    for cwd in (sandbox.root, inner, places["side"]):
        assert sorted(ids(sandbox.json("audit", cwd=cwd))) == sorted(expected)


def test_the_store_adds_what_a_transcript_lacks(project):
    path = CodeBuddy(cwd="/elsewhere").prompt("Go.").shell("ls").shell("make").say("Done.").save(project.folder / "t")
    row = session_row(project, "s1", host="workbuddy", line="billing", transcript=str(path), budget=1, state_at=0)
    put(project, "sessions", row)
    put(project, "versions", Version(line="billing", number=1, time=START + 4, digest="", text="## Goal", session="s1"))
    [session] = project.json("audit", "--line", "billing", "--html", "page.html")["sessions"]
    expected = {"host": "workbuddy", "line": "billing", "calls_before_state": 0, "budget": 1, "handoffs": 1}
    assert {key: session[key] for key in expected} == expected
    assert [finding["kind"] for finding in session["findings"]] == ["over_budget"]
    assert Page(project.root / "page.html").count("handoff") == 1


def test_damaged_run_state_stops_nothing(project):
    project.write(".git/continuity/state.db", "not a database" * 100)
    project.write(".continuity/config.yaml", "guard: [")
    report = project.json("audit", hop("billing", "s1").save(project.folder / "t.jsonl"), "--html", "page.html")
    assert ids(report) == ["s1"]
    assert "continuity doctor" in report["warnings"][0]


def test_transcript_text_stays_text(sandbox):
    transcript = Claude(HOSTILE).prompt(generated("'<b>x'")).say("So.").compact()
    for _ in range(3):
        transcript.tool("Read", {"file_path": HOSTILE}).tool(HOSTILE, {}, "no", failed=True).prompt("More.")
    for _ in range(3):
        transcript.tool("Read", {"file_path": HOSTILE})
    done = sandbox.run("audit", transcript.save(sandbox.folder / "<i>.jsonl"), "--html", "page.html")
    shown = HOSTILE.replace("\x1b", "\\u001b")
    assert f"Read {shown} ran 3 times" in done.stdout
    assert "\x1b" not in done.stdout
    page = Page(sandbox.root / "page.html")
    assert f"Read {shown} ran 3 times" in page.text
    assert not {"script", "i", "link", "img"} & {tag for tag, _ in page.tags}
    assert all(attributes["href"].startswith("#") for _, attributes in page.tags if "href" in attributes)
    assert [page.count(kind) for kind in ("context", "tier1", "tier2", "tier3", "compaction")] == [1] * 5


def test_the_page_never_replaces_a_transcript(sandbox):
    paths = [hop("billing", name).save(sandbox.folder / f"{name}.jsonl") for name in "ab"]
    before = paths[0].read_bytes()
    assert sandbox.json("audit", "--html", *paths, code=1)["reason"] == "not_a_page"
    assert paths[0].read_bytes() == before


def test_the_cache_is_private_current_and_pruned(sandbox):
    transcript = Claude().prompt("secret plan").shell("cat secret", "secret text").say("secret reply")
    path, cache = transcript.save(sandbox.folder / "t.jsonl"), sandbox.home / ".cache/continuity/audit"
    first = sandbox.json("audit", path)
    [entry] = cache.iterdir()
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    assert b"secret" not in entry.read_bytes()

    written = entry.stat().st_ino
    old = sandbox.write(cache / "old", "")
    os.utime(old, (time.time() - 40 * 86_400,) * 2)
    assert sandbox.json("audit", path) == first
    assert (entry.stat().st_ino, old.exists()) == (written, False)

    entry.write_bytes(entry.read_bytes()[:50])
    assert sandbox.json("audit", path) == first
    assert sandbox.json("audit", path, env={"XDG_CACHE_HOME": str(path)}) == first
    assert sandbox.json("audit", transcript.say("More.").save(path))["totals"]["requests"] == 3


@pytest.mark.parametrize(
    ("sizes", "bars"), [([], ""), ([0], ""), ([10, 40, 0, 80], "▁▄█"), ([1] * 99 + [80] + [1] * 20, "▁" * 9 + "█▁▁")]
)
def test_sparkline(sizes, bars):
    assert sparkline(sizes) == bars


def test_a_neighbouring_projects_subagents_are_left_out(sandbox):
    for name, cwd in (("own", sandbox.root), ("other", sandbox.folder / "shop-old")):
        folder = sandbox.home / ".claude/projects" / re.sub(r"[\W_]", "-", str(cwd))
        Claude(name, cwd).prompt("Go.").say("Done.").save(folder / f"{name}.jsonl")
        Claude(name, cwd).prompt("Look.").say("Seen.").save(folder / name / f"subagents/agent-{name}.jsonl")
    report = sandbox.json("audit")
    assert (ids(report), report["totals"]["requests"]) == (["own"], 2)


@pytest.mark.parametrize(
    "note",
    [
        "Drafts keep ZEBRA rounding.",
        "Drafts keep ZEBRA rounding, " + " ".join(f"as case {number} shows" for number in range(12)),
        "草稿沿用 ZEBRA 舍入" + "".join(f"，第{number}个例子也如此" for number in range(20)),
    ],
    ids=["whole", "cut", "cut Chinese"],
)
def test_a_retracted_note_is_withheld_from_findings(project, note):
    project.open_line()
    note_id = project.run("note", "add", "billing", note).stdout.strip()
    transcript = Claude().prompt("Go.").shell(f"continuity note add billing '{note}'")
    path = transcript.save(project.folder / "t.jsonl")
    assert "ZEBRA" in project.run("audit", path).stdout
    project.run("note", "retract", note_id, "--why", "Wrong.")

    shown = project.run("audit", path, "--html", "page.html").stdout + project.run("audit", path, "--json").stdout
    assert f"withheld: retracted note {note_id}" in shown and "with no reply" in shown
    assert "ZEBRA" not in shown + (project.root / "page.html").read_text("utf-8")


@pytest.mark.parametrize("lead", [0, 75])
def test_a_key_in_a_command_reaches_no_output_and_no_cache(project, lead):
    key = "ghp" + "_" + "Zq7Lm2" * 6
    transcript = Claude().prompt("Go.").shell(f"echo {'a' * lead} {key}")
    path = transcript.save(project.folder / "t.jsonl")
    shown = project.run("audit", path, "--html", "page.html").stdout + project.run("audit", path, "--json").stdout
    assert "[masked" in shown
    written = [project.root / "page.html", *(project.home / ".cache/continuity/audit").iterdir()]
    assert len(written) == 2
    for data in (shown.encode(), *(file.read_bytes() for file in written)):
        assert b"Zq7Lm2" not in data
