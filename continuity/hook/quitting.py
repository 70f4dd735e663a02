"""A handoff under `continuity start`, which opens the successor once its user quits. So none is registered."""

from __future__ import annotations

from continuity.hook.invocation import Invocation
from continuity.ops.lines import in_force
from continuity.rules import brakes


def offer_successor(hook: Invocation) -> None:
    with hook.session() as session:
        session.make_up_for_giving_up()
        if not session.has_just_handed_off:
            return
        why = brakes.against_line(in_force.load(hook.project, session.line))
        session.offer_successor(not why)
    if why:
        hook.tell_user("refused", line=session.line, why=f" ({why})")
    else:
        hook.tell_user("quit", line=session.line)
