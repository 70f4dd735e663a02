import json
from itertools import count

import pytest

from continuity.hosts import claude
from continuity.rules import breakers


class Thread:
    """Gives what came of each call: `-`, or the kind of finding."""

    def __init__(self, hop=False):
        self.watch, self.ids, self.now, self.hop = breakers.new_watch(), count(), 0, hop

    def call(self, tool, arguments):
        return claude.call(tool, arguments, f"call{next(self.ids)}", "/shop")

    def use(self, tool, output="same", version="", **arguments):
        call = self.call(tool, arguments)
        if refusal := breakers.before(self.watch, call, self.now, version):
            return refusal.kind
        found = breakers.after(self.watch, call, claude.result(output), self.now, hop=self.hop)
        return found[0].kind if found else "-"

    def read(self, path="a.py", version="v1", **arguments):
        return self.use("Read", version=version, file_path=path, **arguments)

    def shell(self, command, output="same", **arguments):
        return self.use("Bash", output, command=command, **arguments)


@pytest.fixture
def thread():
    return Thread()


CUT_TO_FIVE = ["-", "-", "repeat", "-", "-"]


def test_17_reads_and_13_searches_are_cut_to_five(thread):
    assert [thread.read() for _ in range(17)] == CUT_TO_FIVE + ["refusal"] * 12
    assert [thread.shell("rg vat", description=str(n)) for n in range(13)] == CUT_TO_FIVE + ["refusal"] * 8


def test_key_order_does_not_make_another_call(thread):
    orders = [{"pattern": "x", "path": "src"}, {"path": "src", "pattern": "x"}] * 3
    assert [thread.use("Grep", **arguments) for arguments in orders] == [*CUT_TO_FIVE, "refusal"]


def test_a_cycle_of_two_reads_counts(thread):
    results = [(thread.read("a.py"), thread.read("b.py")) for _ in range(6)]
    assert results == [(kind, kind) for kind in (*CUT_TO_FIVE, "refusal")]


def test_a_cycle_of_two_failing_commands_is_stopped(thread):
    results = [(thread.shell("make a", "Exit code 1"), thread.shell("make b", "Exit code 2")) for _ in range(7)]
    assert results[-1] == ("refusal", "refusal")
    assert "refusal" not in results[4]


def test_a_command_that_succeeds_is_remarked_on_but_never_refused(thread):
    assert [thread.shell("make") for _ in range(9)] == ["-", "-", "repeat", *"------"]


@pytest.mark.parametrize(
    "command",
    [
        "sleep 5; make check",
        "until make ping; do sleep 1; done",
        "curl -f localhost/up",
        "gh run view 1",
        "grep done build.log",
        "./job status",
        "npm run health",
        "./wait-for-it.sh db:5432",
        "python3 scripts/check_status.py",
        "pgrep x",
    ],
)
def test_polling_is_left_alone(thread, command):
    assert {thread.shell(command, "Exit code 1") for _ in range(17)} == {"-"}


@pytest.mark.parametrize(
    "command",
    [
        "pytest tests/test_status.py",
        "pytest -k status",
        "pytest status",
        "pytest sleep",
        "python test_progress.py",
        "cargo test health",
        "npm run test:ready",
        "mypy status.py",
        "make already",
        "gcc main.c -o a.out",
        "./a.out",
        "pytest --log-file=run.log",
    ],
)
def test_a_name_that_only_sounds_like_polling_is_refused(thread, command):
    assert [thread.shell(command, "Exit code 1") for _ in range(10)] == CUT_TO_FIVE + ["refusal"] * 5


def test_paging_a_changing_file_and_a_log_pass_in_silence(thread):
    assert {thread.read(offset=100 * page) for page in range(20)} == {"-"}
    assert {thread.read(version=f"v{n}") for n in range(20)} == {"-"}
    assert {thread.read("build.log") for _ in range(20)} == {"-"}


def test_a_search_whose_answer_changes_gets_one_remark_at_most(thread):
    assert [thread.shell("find out", f"file{n}") for n in range(12)] == ["-", "-", "repeat", *"-" * 9]


def test_edit_and_test_cycles_pass_in_silence(thread):
    for n in range(20):
        assert thread.use("Edit", file_path="a.py", new_string=str(n)) == "-"
        assert thread.shell("pytest", "Exit code 1\n1 failed") == thread.shell("rg vat") == "-"


def test_an_edit_that_failed_changes_nothing(thread):
    for n in range(5):
        thread.read()
        thread.use("Edit", "<tool_use_error>String not found", file_path="a.py", old_string=str(n))
    assert thread.read() == "refusal"


def test_denied_calls_did_not_run(thread):
    assert {thread.shell("rg vat /", "This command requires approval") for _ in range(9)} == {"-"}
    assert [thread.shell("rg vat /") for _ in range(5)] == CUT_TO_FIVE


def test_a_call_that_fires_twice_counts_once(thread):
    for _ in range(5):
        call = thread.call("Read", {"file_path": "a.py"})
        assert not any(breakers.before(thread.watch, call, 0, "v1") for _ in range(2))
        breakers.after(thread.watch, call, claude.result("same"), 0)
        assert breakers.after(thread.watch, call, claude.result("same"), 0) == []
    assert thread.read() == "refusal"


def test_parallel_reads_are_counted_before_they_answer(thread):
    calls = [thread.call("Read", {"file_path": "a.py"}) for _ in range(8)]
    assert [bool(breakers.before(thread.watch, call, 0, "v1")) for call in calls] == [False] * 5 + [True] * 3


def test_a_refusal_does_not_last_for_ever(thread):
    assert [thread.read() for _ in range(6)][-1] == "refusal"
    thread.now += breakers.FORGET_AFTER + 1
    assert thread.read() == "-"


def test_the_eighth_empty_search_in_a_row_is_pointed_out(thread):
    assert {thread.shell(f"rg early{n}", "") for n in range(7)} | {thread.shell("rg found")} == {"-"}
    nothing = ["(Bash completed with no output)", "No files found"]
    assert [thread.shell(f"rg word{n}", nothing[n % 2]) for n in range(8)] == [*"-" * 7, "empty_searches"]


@pytest.mark.parametrize(("hop", "thirtieth"), [(True, "many_reads"), (False, "-")])
def test_thirty_reads_matter_only_in_a_hop(hop, thirtieth):
    thread = Thread(hop)
    assert [thread.read(f"{n}.py") for n in range(31)] == [*"-" * 29, thirtieth, "-"]


def test_state_is_no_larger_at_call_5000_than_at_call_100(thread):
    sizes = []
    for n in range(5000):
        thread.shell(f"rg {n:04} " + "long " * 40, "OUTPUT" * (n % 3))
        sizes += [len(json.dumps(vars(thread.watch)))] if n in (99, 4999) else []
    assert sizes[1] < 1.1 * sizes[0] < 16_000
    assert "OUTPUT" not in str(thread.watch)
