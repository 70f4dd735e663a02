"""One line's state as text: all that a successor needs, and the part of it that is pinned after compaction."""

from __future__ import annotations

from continuity.bundle.values import Bundle
from continuity.durations import show_duration
from continuity.ops.lines import in_force
from continuity.ops.messages.phrases import phrase
from continuity.ops.project import Project
from continuity.ops.state import overview
from continuity.ops.state.gather import LineState, State
from continuity.rules import secrets
from continuity.rules.anchor import PIN_MARK, anchor
from continuity.rules.staleness import MAX_AGE
from continuity.store import lines
from continuity.store.session import Session
from continuity.text import clip, harmless, one_line, quote, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from continuity.ops.state.overview import Paint

# Hosts cut a hook's text at 10,000, and the guard may have a word to add.
HOOK_BYTES = 8400
_EACH_AT_LEAST = 500
_MOST_ROWS = 5
_RECENTLY_DONE = 5

Section = tuple[str, str]  # the key of its heading, and its text


def render(project: Project, found: State, limit: int | None = None, paint: Paint = overview.plain) -> str:
    line = found.lines[0]
    rows = overview.block("lock", overview.lock_rows(found), paint)
    rows += overview.block("git", overview.git_rows(found.git)[: limit and _MOST_ROWS], paint)
    verdict, style = overview.freshness(line, 5 if limit else 1000)
    age = line.verdict.age
    unsaid = f" (sealed {show_duration(age)} ago)" if line.verdict.stale and age is not None and age <= MAX_AGE else ""
    rows += overview.block(
        "line", [f"{harmless(line.name)}: {paint(one_line(verdict, 400 if limit else 10**5), style)}{unsaid}"], paint
    )
    if line.is_elsewhere:
        rows += overview.block("tree", [harmless(phrase(project, "work_is_in", tree=line.place.tree))], paint)
    warnings = [warning for warning in (line.error, *line.warnings, *found.warnings) if warning]
    rows += overview.block(
        "warn", [paint(one_line(warning, 250), "warn") for warning in warnings[: limit and _MOST_ROWS]], paint
    )
    rows += overview.block("auto", overview.automation_rows(found)[:2], paint)
    places = [line.path, *([phrase(project, "draft", path=line.draft)] if line.draft else [])]
    rows += overview.block("bundle", list(map(harmless, places)), paint)
    head = clip("\n".join(rows), limit // 2) if limit else "\n".join(rows)
    if line.bundle is None:
        return head
    room = limit and limit - size(head)
    return f"{head}\n\n{_fitted(project, _sections(project, line, line.bundle, limit), room, line.path, paint)}"


def _sections(project: Project, line: LineState, bundle: Bundle, limit: int | None) -> list[Section]:
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(bundle.next, 1))
    shown = [f"- {note.id}{overview.note_age(note)}: {note.text}" for note in line.notes]
    shown += [phrase(project, "withheld", count=line.withheld)] if line.withheld else []
    status = "" if line.status == "open" else phrase(project, f"status_{line.status}", line=quote(line.name))
    # A host that cuts the text keeps its start, so a long goal must not push the first step out of it.
    buried = limit and bundle.next and len(bundle.goal) + len(bundle.constraints) > 600
    return [
        ("status", status),
        ("first_step", clip(bundle.next[0], 400) if buried else ""),
        ("goal", bundle.goal),
        ("constraints", bundle.constraints),
        ("steps", steps),
        ("check", bundle.verify),
        ("files", ", ".join(bundle.files)),
        ("decisions", bundle.decisions),
        ("dead_ends", bundle.dead_ends),
        ("notes", "\n".join(shown)),
        ("closing_note", bundle.closing_note),
        ("done", "\n".join(f"- {step}" for step in bundle.done[-_RECENTLY_DONE:])),
        ("dropped", "\n".join(f"- {step}: {reason}" for step, reason in bundle.dropped)),
        ("other", "\n\n".join("\n".join(filter(None, section)) for section in bundle.other)),
    ]


def _fitted(
    project: Project, sections: list[Section], room: int | None, path: str, paint: Paint = overview.plain
) -> str:
    """Every section gets a little, then each in turn as much as it needs."""
    texts = {phrase(project, f"heading_{key}"): harmless(text) for key, text in sections if text}
    shares = {heading: size(text) for heading, text in texts.items()}
    if room is not None and sum(size(heading) + 5 + shares[heading] for heading in texts) > room:
        room -= 2 * sum(size(heading) + 5 for heading in texts) + size(phrase(project, "left_out", parts="", path=path))
        shares = {heading: min(need, _EACH_AT_LEAST, room // len(texts)) for heading, need in shares.items()}
        for heading, text in texts.items():
            shares[heading] = min(size(text), shares[heading] + room - sum(shares.values()))
    parts = [f"{paint(f'{heading}:', 'label')}\n{clip(text, shares[heading])}" for heading, text in texts.items()]
    if cut := [heading for heading, text in texts.items() if size(text) > shares[heading]]:
        parts.append(phrase(project, "left_out", parts=", ".join(cut), path=path))
    return "\n\n".join(parts)


def _last_sealed(project: Project, line: str) -> Bundle | None:
    earlier = in_force.last_sealed(project, line, in_force.committed(project, line))
    return earlier.bundle if earlier else None


def purpose(project: Project, session: Session) -> str:
    """What this session is for, from its own line or its own prompts, and from nothing else."""
    if not session.line:
        requests = zip(("first_request", "latest_request"), map(secrets.mask, session.requests), strict=False)
        return _fitted(project, list(requests), None, "")
    path = project.store.draft_path(session.line)
    edited = in_force.load(project, session.line).bundle
    # An unsealed edit may be just the drift that pinning is there to stop, so only its steps are believed.
    sealed = edited if edited and lines.is_sealed(edited) else _last_sealed(project, session.line) or edited
    if sealed is None:
        return ""
    steps = (edited or sealed).next
    constraints = (edited and edited.constraints) or sealed.constraints
    sections = [("goal", sealed.goal), ("constraints", constraints), ("first_step", steps[0] if steps else "")]
    body = _fitted(project, [(key, secrets.mask(text)) for key, text in sections], HOOK_BYTES - 1500, path)
    return phrase(project, "line_purpose", line=session.line, path=path, anchor=anchor(session.line)) + f"\n\n{body}"


def pinned(project: Project, session: Session) -> str:
    text = purpose(project, session)
    if not text:
        return ""
    return f"{PIN_MARK}\n{text}"
