"""The parts of the hook protocol that several hosts share."""

from __future__ import annotations

import json
import os

from continuity.hosts.values import SIGNATURE, Call, Event, Reply
from continuity.structs import Json
from continuity.untrusted import mappings, text

_PATH_KEYS = ("file_path", "notebook_path", "absolute_path")
_LIMIT_WORDS = ("rate_limit", "rate limit", "usage_limit", "usage limit", "overloaded", "resource_exhausted", "quota")


def flatten(value: object) -> str:
    """A tool's response as text, whatever its shape."""
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True) if value else ""


def json_lines(output: str) -> list[Json]:
    found = []
    for line in output.split("\n"):
        try:
            found.append(json.loads(line))
        except ValueError:
            continue
    return mappings(found)


def last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2][:300]


def is_limit(error: str) -> bool:
    folded = error.lower()
    words = folded.replace(":", " ").replace("(", " ").replace(")", " ").replace(",", " ").split()
    return any(word in folded for word in _LIMIT_WORDS) or not {"429", "503", "529"}.isdisjoint(words)


def option(flag: str, value: str) -> list[str]:
    """One word, so that a value can never be read as another flag."""
    return [f"{flag}={value}"] if value else []


def use_a_script(construct: str) -> str:
    return (
        f"move the check into a script, as this host's narrow rules allow no {construct}, "
        "and name that with `continuity handoff LINE --verify`; `continuity auto add` then prints its rule"
    )


def base_event(host: str, kinds: dict[str, str], payload: Json) -> Event | None:
    name = text(payload.get("hook_event_name"))
    if name not in kinds:
        return None
    source, prompt = payload.get("source"), text(payload.get("prompt"))
    if kinds[name] == "compacting" and payload.get("trigger") != "auto":
        return None
    return Event(
        host=host,
        kind="compacted" if source == "compact" else kinds[name],
        name=name,
        session=text(payload.get("session_id")),
        cwd=text(payload.get("cwd")),
        transcript=text(payload.get("transcript_path")),
        agent=text(payload.get("agent_id")),
        model=text(payload.get("model")),
        mode=text(payload.get("permission_mode")),
        cleared=source == "clear",
        prompt=prompt,
        person=is_person(prompt),
        last_message=text(payload.get("last_assistant_message")),
        background=any(
            task.get("type") != "shell" and "agent" in text(task.get("type")) and task.get("status") == "running"
            for task in mappings(payload.get("background_tasks"))
        ),
        scheduled=tuple(text(cron.get("prompt")) for cron in mappings(payload.get("session_crons"))),
    )


def is_person(prompt: str) -> bool:
    return not prompt.lstrip().startswith((SIGNATURE, "Stop hook feedback:", "<task-notification>", "<hook_prompt"))


def tool_call(kinds: dict[str, str], tool: str, arguments: Json, call_id: str, cwd: str) -> Call:
    """`kinds` maps a host's tool names to the kinds of `Call`, or to `shell`."""
    kind = kinds.get(tool, "other")
    if kind == "shell":
        from continuity.shell.classify import shell_call

        return shell_call(call_id, tool, arguments, text(arguments.get("command")), cwd)
    paths = tuple(absolute(text(arguments[key]), cwd) for key in _PATH_KEYS if text(arguments.get(key)))
    edit = kind == "edit"
    return Call(id=call_id, tool=tool, arguments=arguments, kind=kind, writes=edit, paths=paths, only_paths=edit)


def absolute(path: str, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(path)))


def write_reply(event: Event, reply: Reply) -> Json:
    """Hosts void a reply for one key too many, so each event gets only what it understands."""
    answer: Json = {"systemMessage": reply.notice} if reply.notice else {}
    if reply.refuse and event.name == "PreToolUse":
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reply.refuse}
        answer["hookSpecificOutput"] = {"hookEventName": event.name, **denial}
    elif reply.refuse:
        answer |= {"decision": "block", "reason": reply.refuse}
    elif reply.context:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": reply.context}
    return answer
