"""The breakers, fed with a live session's calls."""

from __future__ import annotations

from contextlib import contextmanager

from continuity.hook.visit import Visit
from continuity.hosts.values import Call, Result
from continuity.rules import breakers
from continuity.rules.breakers import Finding, Watch
from continuity.store import files
from continuity.store.rows import Session, Thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def call_key(call: Call) -> str:
    return call.id or breakers.fingerprint(call)


def from_unmarked_subagent(visit: Visit, session: Session) -> bool:
    """Where a host does not say who calls, whatever runs while a subagent does is taken to be the subagent's."""
    own = set(map(call_key, visit.event.calls))
    running = (call for key, call in session.running.items() if key not in own)
    return not visit.host.TRAITS.marks_subagents and any(call["kind"] == "agent" for call in running)


def _applies(visit: Visit, session: Session) -> bool:
    return visit.project.config.breakers_enabled and not from_unmarked_subagent(visit, session)


@contextmanager
def _watch(visit: Visit, session: Session) -> Iterator[Watch]:
    threads = visit.project.db.threads
    thread = threads.get(session.id, visit.event.agent)
    watch = Watch(**thread.watch) if thread else breakers.new_watch()
    if thread and thread.changes != session.changes:
        breakers.forget(watch)
    yield watch
    threads.put(Thread(session=session.id, agent=visit.event.agent, changes=session.changes, watch=vars(watch)))


def forget(visit: Visit, session: Session) -> None:
    visit.project.db.threads.drop_where("session = ?", session.id)


def refusal(visit: Visit, session: Session, call: Call) -> str:
    if not _applies(visit, session):
        return ""
    version = " ".join(map(files.signature, call.paths)).strip() if call.kind == "read" else ""
    with _watch(visit, session) as watch:
        finding = breakers.before(watch, call, visit.now["wall"], version)
    return _words(visit, finding) if finding else ""


def observe(visit: Visit, session: Session, call: Call, result: Result) -> None:
    if not _applies(visit, session):
        return
    with _watch(visit, session) as watch:
        hop = bool(session.automation) and not (session.attended or visit.event.agent)
        findings = breakers.after(watch, call, result, visit.now["wall"], hop=hop)
        session.changes += call.writes and result.ran and breakers.changes_answers(call, result)
    for finding in findings:
        visit.context.append(_words(visit, finding))
        if finding.kind != "repeat" and not visit.event.agent:
            from continuity.ops.briefing import purpose

            visit.context.append(lambda: purpose(visit.project, session))


def _words(visit: Visit, finding: Finding) -> str:
    return visit.phrase(f"breaker_{finding.kind}", count=finding.count, calls="; ".join(finding.labels))
