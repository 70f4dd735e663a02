"""On a host with a scheduler that only the model can call: give it the exact call, check it, and record it."""

from __future__ import annotations

import json
import os
import time

from continuity.hook.invocation import Invocation
from continuity.hosts.values import Call
from continuity.ops.automations import chain
from continuity.ops.project import Project
from continuity.rules import anchor
from continuity.store.rows import Automation, Session
from continuity.structs import Json
from continuity.untrusted import text


def scheduler_call(hook: Invocation, automation: Automation) -> Json:
    from continuity.ops.messages import prompt

    values = {
        "name": f"continuity {automation.line} {automation.id}",
        "prompt": prompt.generate(
            Project(hook.project.store, automation.tree, hook.project.patience),
            automation.line,
            [automation.host],
            automation.id,
        ),
        # In whole minutes of local time, and still ahead when the model has made the call.
        "time": time.strftime("%Y-%m-%dT%H:%M", time.localtime(max(automation.due, time.time() + 60) + 59)),
        "folder": automation.tree.replace(os.sep, "/"),
    }
    return {key: value.format(**values) for key, value in (hook.host.TRAITS.scheduler_call or {}).items()}


def request(hook: Invocation, automation: Automation) -> str:
    arguments = json.dumps(automation.call, ensure_ascii=False)
    return hook.phrase("schedule", tool=hook.host.TRAITS.scheduler_tool, arguments=arguments)


def _awaited(hook: Invocation, session: Session) -> Automation | None:
    automation = hook.project.db.automations.get(session.registered)
    return automation if automation and automation.call and automation.status == "pending" else None


def _matches(call: Call, automation: Automation) -> bool:
    """The tool may take a list where we give one value."""
    given = {
        key: value[0] if isinstance(value, list) and len(value) == 1 else value for key, value in call.arguments.items()
    }
    return {key: text(value).strip() or value for key, value in given.items()} == automation.call


def refusal(hook: Invocation, session: Session, call: Call) -> str:
    """The user's other automations are none of our business."""
    prompt = text(call.arguments.get("prompt"))
    if not (anchor.anchored_names(prompt) or anchor.marked_automation(prompt)):
        return ""
    if (automation := _awaited(hook, session)) is None:
        return hook.phrase("schedule_unasked")
    return "" if _matches(call, automation) else f"{hook.phrase('schedule_differs')} {request(hook, automation)}"


def record(hook: Invocation, session: Session, call: Call) -> None:
    if (automation := _awaited(hook, session)) and _matches(call, automation):
        chain.update(hook.project, automation.id, status="delegated")
