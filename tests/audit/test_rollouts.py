"""Codex compresses its older rollouts, and copies a parent's history into a subagent's."""

import json
import tracemalloc

import pytest

from continuity.hosts.compressed import zstd
from tests.audit.transcripts import audit


def rollout(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def header(name, cwd="/srv/shop", parent=None):
    payload = {"id": name, "cwd": str(cwd)}
    if parent:
        payload["forked_from_id"] = parent
        payload["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
    return {"type": "session_meta", "payload": payload}


def requests(*sizes):
    total = 0
    for size in sizes:
        total += size
        info = {
            "total_token_usage": {"total_tokens": total},
            "last_token_usage": {"input_tokens": size, "total_tokens": size},
        }
        yield {"type": "event_msg", "payload": {"type": "token_count", "info": info}}


def call(name):
    return {"type": "response_item", "payload": {"type": "function_call", "call_id": name, "name": "update_plan"}}


@pytest.fixture
def folder(sandbox):
    """Where the host keeps them, with one plain rollout of this project."""
    folder = sandbox.home / ".codex/sessions/2026/09/01"
    folder.mkdir(parents=True)
    (folder / "rollout-new.jsonl").write_bytes(rollout(header("new", sandbox.root), *requests(1000)))
    return folder


def sent(report):
    return {session["id"]: session["input_tokens"] for session in report["sessions"]}


def test_a_projects_compressed_rollouts_are_found(sandbox, folder):
    for name, cwd in (("old", sandbox.root), ("other", "/srv/other")):
        (folder / f"rollout-{name}.jsonl.zst").write_bytes(zstd.compress(rollout(header(name, cwd), *requests(5, 7))))
    assert sent(sandbox.json("audit")) == {"new": 1000, "old": 12}


def test_a_rollout_that_is_being_compressed_counts_once(sandbox, folder):
    (folder / "rollout-new.jsonl.zst").write_bytes(zstd.compress((folder / "rollout-new.jsonl").read_bytes()))
    assert sandbox.json("audit")["totals"]["sessions"] == 1


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("suffix", "damage", "reason"),
    [
        ("zst", lambda data: data[:-9], "damaged"),
        ("zst", lambda data: b"no zstd at all", "damaged"),
        ("gz", lambda data: data, "unpack it first"),
    ],
)
def test_what_cannot_be_unpacked_is_named(sandbox, folder, named, suffix, damage, reason):
    path = folder / f"rollout-old.jsonl.{suffix}"
    path.write_bytes(damage(zstd.compress(rollout(header("old", sandbox.root), *requests(5, 7)))))
    [left_out] = sandbox.json("audit", *[folder] * named)["left_out"]
    assert left_out["path"] == str(path)
    assert reason in left_out["reason"]


def test_a_large_rollout_is_never_held_whole(tmp_path):
    path = tmp_path / "rollout-large.jsonl.zst"
    filler = rollout({"type": "world_state", "payload": {"text": "x" * (1 << 20)}})
    with zstd.open(path, "wb") as file:
        file.write(rollout(header("large")))
        for _ in range(300):
            file.write(filler)
        file.write(rollout(*requests(9)))
    tracemalloc.start()
    try:
        report = audit(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert sent(report) == {"large": 9}
    assert peak < 20 << 20


def test_each_subagent_is_charged_for_its_own_requests(tmp_path):
    headers = [header("grandchild", parent="child"), header("child", parent="parent"), header("parent")]
    first, second, third = requests(100, 200, 700)
    history = [first, call("a"), second, call("b"), third, call("c")]
    for depth, name in enumerate(("parent", "child", "grandchild"), 1):
        (tmp_path / f"rollout-{name}.jsonl").write_bytes(rollout(*headers[-depth:], *history[: 2 * depth]))
    report = audit(tmp_path)
    assert sent(report) == {"parent": 100, "child": 200, "grandchild": 700}
    [subagents] = [session["subagents"] for session in report["sessions"] if session["id"] == "parent"]
    assert (subagents["requests"], subagents["tool_calls"], subagents["share"]) == (2, 2, 0.9)
    assert report["totals"]["input_tokens"] == 1000


def test_the_compressed_sample(shared):
    assert audit(shared / "inputs/13-compressed")["totals"]["sessions"] == 2


def test_the_replayed_sample(shared):
    sessions = audit(shared / "inputs/14-subagent-replay")["sessions"]
    assert [session["subagents"]["share"] for session in sessions if session["subagents"]] == [0.341]
