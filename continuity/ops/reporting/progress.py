"""What `watch` shows: the transitions since it last looked, and how each active line stands."""

from __future__ import annotations

import time

from continuity import amounts
from continuity.ops.automations import status
from continuity.ops.automations.lifecycle import ACTIVE
from continuity.ops.lines import in_force
from continuity.ops.project import Project
from continuity.ops.redaction import Redactor
from continuity.ops.reporting import showing, spending, wording
from continuity.ops.reporting.values import Style
from continuity.ops.reporting.wording import APART
from continuity.ops.sessions import context_size
from continuity.store.rows import Automation, Transition
from continuity.structs import Struct
from continuity.text import one_line

_LONGEST = 400
_PHASES = {
    "": "working",
    "first check": "running the first check",
    "working": "working",
    "checking": "running the check",
    "committing": "committing",
}


class Event(Struct):
    time: float
    line: str
    automation: str
    outcome: str
    style: Style
    text: str


class Progress(Struct):
    """Its texts are redacted and harmless. One that is unknown is empty."""

    line: str
    automation: str
    number: int  # of the step that is in hand
    total: int
    step: str
    doing: str
    activity: str = ""
    started: float = 0  # 0 while it waits
    context: str = ""
    cost: str = ""
    check: str = ""
    check_style: Style = "dim"


class Sight(Struct):
    events: list[Event]
    active: list[Progress]
    has_abandoned: bool


class _Steps(Struct):
    """A line's, as of a version: reading a long bundle at every look would not be cheap."""

    version: int
    done: int = 0
    open: int = 0
    first: str = ""


class _Chain(Struct):
    """The hops before an automation."""

    before: str
    spent: spending.Spending
    last_judged: Automation | None = None


class Watcher:
    """With no `lines` it watches them all. A look that fails loses nothing: the next one has its events."""

    def __init__(self, lines: list[str], after: int) -> None:
        self._lines = lines
        self._after = after
        self._steps: dict[str, _Steps] = {}
        self._chains: dict[str, _Chain] = {}

    def look(self, project: Project) -> Sight:
        # In this order, so that when nothing is active, the transition that ended it has been read too.
        stored = [row for row in project.db.automations.active() if self._is_watched(row.line)]
        transitions = project.db.transitions.after(self._after)
        redactor = Redactor(project)
        sight = Sight(events=[], active=[], has_abandoned=False)
        for transition in transitions:
            if self._is_watched(transition.line):
                sight.events.append(_event(project, redactor, transition))
        for row in sorted(stored, key=lambda row: row.line):
            if status.is_abandoned(row):
                sight.has_abandoned = True
            else:
                sight.active.append(self._progress(project, redactor, row))
        if transitions:
            self._after = transitions[-1].number
        return sight

    def _is_watched(self, line: str) -> bool:
        return not self._lines or line in self._lines

    def _progress(self, project: Project, redactor: Redactor, stored: Automation) -> Progress:
        row = showing.automation(project, redactor, stored)
        steps = self._steps_of(project, row.line)
        chain = self._chain_before(project, row)
        progress = Progress(
            line=one_line(row.line, _LONGEST),
            automation=row.id,
            number=steps.done + 1,
            total=steps.done + steps.open,
            step=one_line(redactor.text("", steps.first), _LONGEST),
            doing=one_line(wording.waiting(row), _LONGEST),
            cost=_cost(chain, row),
        )
        if chain.last_judged:
            progress.check, progress.check_style = wording.check(chain.last_judged)
        if row.status == "running":
            _add_hop(progress, project, redactor, row)
            progress.number = max(1, progress.total - len(stored.steps) + 1)  # its handoff may be sealed already
        progress.total = max(progress.total, progress.number)
        return progress

    def _steps_of(self, project: Project, line: str) -> _Steps:
        version = project.db.versions.latest_number(line)
        known = self._steps.get(line)
        if known and known.version == version:
            return known
        steps = _Steps(version=version)
        bundle = in_force.load(project, line, ask_git=False).bundle
        if bundle:
            steps.done = len(bundle.done)
            steps.open = len(bundle.next)
            steps.first = next(iter(bundle.next), "")
        self._steps[line] = steps
        return steps

    def _chain_before(self, project: Project, automation: Automation) -> _Chain:
        """Each earlier hop is read once, however long the chain grows."""
        known = self._chains.get(automation.line)
        if known and known.before == automation.id:
            return known
        chain = _Chain(before=automation.id, spent=spending.Spending())
        links = []
        link = project.db.automations.get(automation.previous)
        while link:
            links.append(link)
            if known and known.before == link.id:
                chain.spent = known.spent
                chain.last_judged = known.last_judged
                break
            link = project.db.automations.get(link.previous)
        for link in reversed(links):
            if link.started:
                chain.spent.add(link)
            if link.check:
                chain.last_judged = link
        self._chains[automation.line] = chain
        return chain


def _add_hop(progress: Progress, project: Project, redactor: Redactor, hop: Automation) -> None:
    progress.started = hop.started
    progress.step = one_line(wording.step(hop), _LONGEST)
    progress.doing = _PHASES[hop.phase]
    if hop.repairs and hop.phase == "working":
        progress.doing = "repairing"
    if hop.reason:
        progress.activity = one_line(hop.reason, _LONGEST)
    elif hop.phase in ("", "working"):
        progress.activity = one_line(showing.quotation(redactor, hop.line, hop.activity), _LONGEST)
    session = project.db.sessions.get(hop.session)
    if session:
        context_size.measure(session)  # as its next hook will; it is not saved
    if session and session.size:
        point = context_size.point_seen_from_outside(project, session)
        progress.context = f"context {amounts.tokens(session.size)} of {amounts.tokens(point)}"
    if hop.check == "unchecked" or hop.unchecked_because:
        progress.check, progress.check_style = "unchecked", "warn"
    elif hop.check_before and hop.check_before["passed"]:
        progress.check, progress.check_style = "check passing", "good"
    elif hop.check_before:
        progress.check, progress.check_style = "check failing", "bad"


def _cost(chain: _Chain, automation: Automation) -> str:
    """A host may tell what a hop cost only when it ends."""
    parts = []
    own = spending.of([automation]).known()
    if own:
        parts.append(f"this hop {own}")
    earlier = chain.spent.in_words()
    if earlier:
        parts.append(f"earlier {earlier}")
    return ", ".join(parts)


def _event(project: Project, redactor: Redactor, transition: Transition) -> Event:
    event = Event(
        time=transition.time,
        line=one_line(transition.line, _LONGEST),
        automation=transition.automation,
        outcome=transition.after,
        style="dim",
        text=showing.text(redactor, transition.line, transition.reason),
    )
    stored = project.db.automations.get(transition.automation)
    if stored:
        _describe(event, transition, showing.automation(project, redactor, stored))
    event.text = one_line(event.text, _LONGEST)
    return event


def _describe(event: Event, transition: Transition, automation: Automation) -> None:
    """The automation may have moved on since the transition."""
    if transition.after == "running":
        event.style = "name"
        event.text = wording.step(automation)
    elif transition.after in ACTIVE:
        if automation.status == transition.after and automation.due > time.time():
            event.text = wording.waiting(automation)
    elif automation.started and automation.status == transition.after:
        event.outcome, event.style = wording.outcome(automation)
        event.text = APART.join(_ending(automation))
    else:
        event.style = "warn"


def _ending(hop: Automation) -> list[str]:
    parts = [wording.check(hop)[0], wording.files(hop)]
    if hop.commit:
        parts.append(f"commit {hop.commit[:7]}")
    parts.append(spending.of([hop]).in_words())
    parts += [f"{label}: {words}" for label, words in wording.remarks(hop)]
    return parts
