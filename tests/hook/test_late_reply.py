"""In a terminal, the last reply may reach the transcript just after Stop."""

import json
from types import SimpleNamespace

from continuity.hook import on_stop
from continuity.hosts import codebuddy


def test_stop_waits_for_codebuddys_last_reply(tmp_path, monkeypatch):
    def record(kind, size):
        with transcript.open("a") as file:
            print(json.dumps({"type": kind, "providerData": {"rawUsage": {"prompt_tokens": size}}}), file=file)

    transcript = tmp_path / "session.jsonl"
    record("function_call", 50_000)
    payload = {"hook_event_name": "Stop", "session_id": "1", "last_assistant_message": "Done."}
    event = codebuddy.read_event(payload | {"transcript_path": str(transcript)})
    sessions = {"1": SimpleNamespace(in_turn=True, scanned=0)}
    hook = SimpleNamespace(host=codebuddy, event=event, project=SimpleNamespace(db=SimpleNamespace(sessions=sessions)))
    clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda seconds: record("message", 200_000))
    monkeypatch.setattr(on_stop, "time", clock)

    on_stop._await_last_reply(hook)
    assert next(codebuddy.readings(str(transcript))).size == 200_000
