"""On a host with a scheduler that only the model can call: give it the exact call, check it, and record it."""

from __future__ import annotations

import json
import os
import time

from continuity.hook.visit import Visit
from continuity.hosts.common import text
from continuity.hosts.values import Call
from continuity.ops import automations
from continuity.ops.project import Project
from continuity.record import Json
from continuity.rules import anchor
from continuity.store.rows import Automation, Session


def scheduler_call(visit: Visit, automation: Automation) -> Json:
    from continuity.ops import prompt

    values = {
        "name": f"continuity {automation.line} {automation.id}",
        "prompt": prompt.generate(
            Project(visit.project.store, automation.tree, visit.project.patience),
            automation.line,
            [automation.host],
            automation.id,
        ),
        # In whole minutes of local time, and still ahead when the model has made the call.
        "time": time.strftime("%Y-%m-%dT%H:%M", time.localtime(max(automation.due, time.time() + 60) + 59)),
        "folder": automation.tree.replace(os.sep, "/"),
    }
    return {key: value.format(**values) for key, value in (visit.host.TRAITS.scheduler_call or {}).items()}


def request(visit: Visit, automation: Automation) -> str:
    arguments = json.dumps(automation.call, ensure_ascii=False)
    return visit.phrase("schedule", tool=visit.host.TRAITS.scheduler_tool, arguments=arguments)


def _awaited(visit: Visit, session: Session) -> Automation | None:
    automation = visit.project.db.automations.get(session.registered)
    return automation if automation and automation.call and automation.status == "pending" else None


def _matches(call: Call, automation: Automation) -> bool:
    """The tool may take a list where we give one value."""
    given = {
        key: value[0] if isinstance(value, list) and len(value) == 1 else value for key, value in call.arguments.items()
    }
    return {key: text(value).strip() or value for key, value in given.items()} == automation.call


def refusal(visit: Visit, session: Session, call: Call) -> str:
    """The user's other automations are none of our business."""
    prompt = text(call.arguments.get("prompt"))
    if not (anchor.anchored_names(prompt) or anchor.marked_automation(prompt)):
        return ""
    if (automation := _awaited(visit, session)) is None:
        return visit.phrase("schedule_unasked")
    return "" if _matches(call, automation) else f"{visit.phrase('schedule_differs')} {request(visit, automation)}"


def record(visit: Visit, session: Session, call: Call) -> None:
    if (automation := _awaited(visit, session)) and _matches(call, automation):
        automations.update(visit.project, automation.id, status="delegated")
