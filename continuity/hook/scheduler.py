"""On a host with a scheduler that only the model can call: give it the exact call, check it, and record it."""

from __future__ import annotations

import json
import os
import time

from continuity.hook.invocation import Invocation
from continuity.hosts.values import Call
from continuity.ops.automations import lifecycle
from continuity.ops.project import Project
from continuity.rules import anchor
from continuity.store.rows import Automation
from continuity.store.session import Session
from continuity.structs import Json
from continuity.untrusted import text


def call_for(hook: Invocation, automation: Automation) -> Json:
    from continuity.ops.messages import prompt

    at_top = Project(hook.project.store, automation.tree, hook.project.patience)
    # In whole minutes of local time, and still ahead when the model has made the call.
    due = max(automation.due, time.time() + 60) + 59
    values = {
        "name": f"continuity {automation.line} {automation.id}",
        "prompt": prompt.generate(at_top, automation.line, [automation.host], automation.id),
        "time": time.strftime("%Y-%m-%dT%H:%M", time.localtime(due)),
        "folder": automation.tree.replace(os.sep, "/"),
    }
    form = hook.host.TRAITS.scheduler_call or {}
    return {key: value.format(**values) for key, value in form.items()}


def request(hook: Invocation, automation: Automation) -> str:
    arguments = json.dumps(automation.call, ensure_ascii=False)
    return hook.phrase("schedule", tool=hook.host.TRAITS.scheduler_tool, arguments=arguments)


def refusal(hook: Invocation, session: Session, call: Call) -> str:
    """The user's other automations are none of our business."""
    prompt = text(call.arguments.get("prompt"))
    if not (anchor.anchored_names(prompt) or anchor.marked_automation(prompt)):
        return ""
    automation = _awaited(hook, session)
    if automation is None:
        return hook.phrase("schedule_unasked")
    if _matches(call, automation):
        return ""
    return f"{hook.phrase('schedule_differs')} {request(hook, automation)}"


def record(hook: Invocation, session: Session, call: Call) -> None:
    automation = _awaited(hook, session)
    if automation and _matches(call, automation):
        lifecycle.move(hook.project, automation.id, "delegated")


def _awaited(hook: Invocation, session: Session) -> Automation | None:
    automation = hook.project.db.automations.get(session.registered)
    if automation and automation.call and automation.status == "pending":
        return automation
    return None


def _matches(call: Call, automation: Automation) -> bool:
    given = {}
    for key, value in call.arguments.items():
        if isinstance(value, list) and len(value) == 1:  # the tool may take a list where we give one value
            value = value[0]
        given[key] = text(value).strip() or value
    return given == automation.call
