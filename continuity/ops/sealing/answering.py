"""`answer`: keeping a person's answer, reopening the line, and taking up the chain that waited for it."""

from __future__ import annotations

from continuity.bundle import document, question
from continuity.errors import Refused
from continuity.ops.automations import commands as automations
from continuity.ops.automations import status
from continuity.ops.lines import answers, in_force
from continuity.ops.messages.phrases import phrase
from continuity.ops.project import Project
from continuity.ops.sealing import commands
from continuity.ops.sealing.proposals import Author
from continuity.ops.sealing.seal import Request, seal
from continuity.rules import secrets
from continuity.store import lines
from continuity.store.rows import Automation
from continuity.store.session import Session
from continuity.text import quote, size

_MOST_BYTES = 16 * 1024


def answer(project: Project, line: str, text: str) -> Automation | None:
    """Returns the automation that goes on with the line, if there is one."""
    if not project.store.is_writable():
        raise Refused("cannot_write", "The record is read-only from here. Answer from outside the sandbox.")
    if not text or size(text) > _MOST_BYTES:
        fix = "Put more in a file and name that."
        raise Refused("bad_answer", f"An answer needs some text, {_MOST_BYTES // 1024} KiB at most. {fix}")
    secrets.refuse(text, "the answer")
    author = commands.author(project, line)
    if author.unattended:
        raise Refused("for_people", phrase(project, "for_people"))
    if author.session and author.session.in_turn:
        _require_typed(project, author.session, text)
    commands.settle_hops_edit(project, line)
    origin = lines.origin(line)
    language = project.config.language

    def compose(bundle_text: str) -> str:
        bundle = document.parse(bundle_text, origin)
        if bundle.status != "blocked":
            raise _not_asked(line)
        given = answers.new(project, line, question.of(bundle), text)
        project.db.answers.put(given)  # it counts for nothing unless the seal succeeds
        reopened = document.with_question(bundle_text, origin, "", language)
        return document.update(reopened, origin, keys={"status": "open"}, decisions=[given.entry], language=language)

    if in_force.load(project, line).status not in ("blocked", "broken"):
        raise _not_asked(line)
    # It is no handoff of the session that passes it on, and does not put that session on the line.
    result = seal(project, Request(line=line, author=Author(), compose=compose))
    if author.session and author.session.line == line:
        with project.changing(author.session) as session:
            session.learn_of_version(result.version)
    resumed = automations.resume(project, line)
    active = [hop for hop in project.db.automations.active_on(line) if not status.is_abandoned(hop)]
    return next(iter(resumed + active), None)


def _require_typed(project: Project, session: Session, text: str) -> None:
    """Later sessions are given an answer as the user's own words."""
    typed = project.db.messages.of_session(session.line, session.id)
    if any(answers.flat(text) in answers.flat(message.text) for message in typed):
        return
    fix = "Give what they typed in this session word for word, or ask them to type it or to run this themselves."
    raise Refused("not_their_words", f"An answer is kept as the user's own words. {fix}")


def _not_asked(line: str) -> Refused:
    name = quote(line)
    fix = f"`continuity note add {name} TEXT` tells its sessions something, and `continuity handoff {name} --constraint"
    return Refused("no_question", f"{line} is not waiting for an answer. {fix} TEXT` gives them a rule.")
