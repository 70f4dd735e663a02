import json
import tracemalloc
from unittest import mock

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from continuity.hosts import claude, codex, transcript
from continuity.ops.sessions import context_size

MARKS = (b'"mark"', b'"other mark"')
records = st.dictionaries(st.sampled_from(["mark", "other mark", "x"]), st.text("a税\n", max_size=12), max_size=2)
whole = records.map(lambda record: json.dumps(record, ensure_ascii=False).encode())
rows = st.one_of(
    whole, whole.map(lambda row: row + b"\r"), st.builds(lambda row, n: row[:n], whole, st.integers(0, 20))
)


def naive(data, floor):
    found, end = [], -1
    for row in data.split(b"\n"):
        end += len(row) + 1
        if end > floor and any(mark in row for mark in MARKS) and row.rstrip().endswith(b"}"):
            found.append((end, json.loads(row)))
    return found[::-1]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rows=st.lists(rows, max_size=8), block=st.integers(1, 64), floor=st.sampled_from([0, 0, 1, 17, 60]))
def test_reading_backwards_agrees_with_reading_it_all(tmp_path, rows, block, floor):
    (path := tmp_path / "transcript").write_bytes(data := b"\n".join(rows))
    with mock.patch.object(transcript, "_BLOCK", block):
        assert list(transcript.backward(str(path), MARKS, floor)) == naive(data, floor)


def reply(size):
    return json.dumps({"type": "assistant", "message": {"usage": {"input_tokens": size}}}).encode() + b"\n"


def test_a_600_mb_transcript_with_a_5_mb_last_line_costs_little_memory(tmp_path):
    with (path := tmp_path / "transcript").open("wb") as file:
        file.seek(600 << 20)
        file.write(b"\n" + reply(123_456) + b'{"type": "user", "text": "' + b"x" * (5 << 20) + b'"}\n')
    tracemalloc.start()
    try:
        assert context_size.current(claude, str(path)).size == 123_456
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_a_missing_empty_or_torn_transcript(tmp_path):
    path = tmp_path / "transcript"
    assert context_size.current(claude, str(path)) is context_size.current(claude, str(tmp_path)) is None
    path.touch()
    assert context_size.current(claude, str(path)) is None
    path.write_bytes(reply(1) + reply(2)[:-1] + reply(3) + reply(4)[:-4] + ', "税'.encode()[:-1])
    assert context_size.current(claude, str(path)).size == 3


def test_a_subagents_records_in_its_parents_file_are_not_the_parents_size(tmp_path):
    (folder := tmp_path / "my-subagents-project").mkdir()
    aside = json.dumps(json.loads(reply(9)) | {"isSidechain": True}).encode() + b"\n"
    (path := folder / "transcript").write_bytes(aside + reply(1) + aside)
    assert context_size.current(claude, str(path)).size == 1
    assert context_size.first_size(claude, str(path)) == 1


def test_codex_reports_the_latest_window_with_a_reply_in_mid_turn(tmp_path):
    def add(kind, **payload):
        with path.open("a") as file:
            file.write(json.dumps({"type": kind, "payload": payload}) + "\n")
        return path.stat().st_size

    path = tmp_path / "rollout"
    for recorded, window in ((258_400, 272_000), (475_000, 500_000)):
        scanned = add("event_msg", type="task_started", model_context_window=recorded)
        add("token_usage_record", usage={"input_tokens": 9, "total_tokens": 10})
        [reading] = codex.readings(str(path), scanned)
        assert (reading.size, reading.window) == (10, window)
