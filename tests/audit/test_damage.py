import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from continuity.audit import reading
from continuity.errors import Refused
from tests.audit.transcripts import Claude, audit

FIGURES = ("prompts", "requests", "tool_calls", "input_tokens", "output_tokens")


def figures_of(path, data):
    path.write_bytes(data)
    [session] = audit(path)["sessions"]
    return [session[key] for key in FIGURES], session["skipped"]


@pytest.mark.parametrize(
    ("damage", "skipped"),
    [
        (lambda data: data.replace(b"}\n", b"}", 2), {}),
        (lambda data: data.replace(b"\n", b"\r\n\n"), {}),
        (lambda data: b"\xef\xbb\xbf" + data.rstrip(), {}),
        (lambda data: data.replace(b"Fix", b"\xff\xfe").replace(b"Done", b"\\ud83d"), {}),
        (lambda data: data + data[:30], {"torn": 1}),
        (lambda data: b'{"torn": {"in": "the mid\n' + data, {"torn": 1}),
        (lambda data: b'[1]\n"a"\nnull\n\0\0\0\n' + data, {"not_an_object": 4}),
        (lambda data: data + b'{"type": "hologram", "payload": {"id": "x"}}\n', {"unknown_type": 1}),
        (lambda data: data + b'{"type": ["user"]}\n', {"unknown_shape": 1}),
        (lambda data: data + b'{"a":' * 100_000 + b"\n", {"torn": 1}),
    ],
)
def test_damage_changes_no_figure(written, tmp_path, damage, skipped):
    data = b"".join(written.prompt("Hello.").prompt("Fix it.").shell("ls").say("Done.").lines())
    clean, _ = figures_of(tmp_path / "clean.jsonl", data)
    assert figures_of(tmp_path / "damaged.jsonl", damage(data)) == (clean, skipped)


def test_the_record_after_a_tear_is_kept(tmp_path):
    first, second = Claude().prompt("Go.").say("Done.").lines()
    figures, skipped = figures_of(tmp_path / "t.jsonl", first + second[:-40] + second)
    assert (figures[1], skipped) == (1, {"torn": 1})


def test_images_are_read_and_a_line_past_the_limit_is_skipped(tmp_path):
    def picture(size):
        return [{"type": "image", "source": {"data": "A" * size}}, {"type": "text", "text": "See."}]

    transcript = Claude().prompt(picture(3 << 20)).prompt(picture(reading.LONGEST)).shell("make", "no", 1).say("So.")
    session = transcript.audited(tmp_path)
    assert (session["prompts"], session["requests"], session["skipped"]) == (1, 2, {"oversized": 1})
    assert session["findings"][0]["row"] == 3


@pytest.mark.parametrize("data", [b"", b"# Notes\n", b'{"name": "shop"}\n', b'{\n "a": 1\n}', bytes(range(256))])
def test_a_file_that_is_no_transcript_is_named(tmp_path, data):
    (tmp_path / "other.json").write_bytes(data)
    with pytest.raises(Refused, match=r"other\.json is (empty|not a transcript)"):
        audit(tmp_path / "other.json")
    Claude().prompt("Go.").save(tmp_path / "s.jsonl")
    assert [each["path"] for each in audit(tmp_path)["left_out"]] == [str(tmp_path / "other.json")]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_or_a_dead_link_in_a_folder_stops_nothing(tmp_path):
    os.mkfifo(tmp_path / "pipe.jsonl")
    (tmp_path / "link.jsonl").symlink_to("gone")
    Claude().prompt("Go.").save(tmp_path / "s.jsonl")
    assert len(audit(tmp_path)["left_out"]) == 2


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


_ODD = [
    None,
    True,
    -1,
    10**30,
    1e308,
    float("nan"),
    "",
    "\ud83d",
    "0001-01-01T00:00:00+23:00",
    [],
    [None],
    {},
    {"a": []},
]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 10_000), st.sampled_from(_ODD)), max_size=12))
def test_no_value_in_any_field_stops_a_run(written, tmp_path, changes):
    transcript = type(written)().prompt("Go.").hook("[continuity] a").shell("ls").shell("ls", "no", 1).shell("ls")
    records = json.loads(json.dumps(transcript.compact().say("Done.").records))
    places = [place for record in records[2:] for place in _places(record)]
    for index, value in changes:
        holder, key = places[index % len(places)]
        holder[key] = value
    transcript.records = records
    assert json.dumps(transcript.audited(tmp_path), allow_nan=False)
