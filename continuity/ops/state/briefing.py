"""One line's state as text: all that a successor needs, and the part of it that is pinned after compaction."""

from __future__ import annotations

from continuity.bundle.values import Bundle
from continuity.durations import show_duration
from continuity.ops.lines import in_force
from continuity.ops.messages.phrases import phrase
from continuity.ops.project import Project
from continuity.ops.state import last_check, overview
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
    """`limit` is in bytes."""
    line = found.lines[0]
    head = "\n".join(_head(project, found, paint, brief=limit is not None))
    room = None
    if limit:
        head = clip(head, limit // 2)
        room = limit - size(head)
    if line.bundle is None:
        return head
    sections = _sections(project, line, line.bundle, brief=limit is not None)
    return f"{head}\n\n{_fitted(project, sections, room, line.path, paint)}"


def _head(project: Project, found: State, paint: Paint, brief: bool) -> list[str]:
    line = found.lines[0]
    git = overview.git_rows(found.git)
    warnings = list(filter(None, (line.error, *line.warnings, *found.warnings)))
    if brief:
        git = git[:_MOST_ROWS]
        warnings = warnings[:_MOST_ROWS]
    places = [line.path]
    if line.draft:
        places.append(phrase(project, "draft", path=line.draft))
    rows = overview.block("lock", overview.lock_rows(found), paint)
    rows += overview.block("git", git, paint)
    rows += overview.block("line", [_verdict(line, paint, brief)], paint)
    if line.is_elsewhere:
        rows += overview.block("tree", [harmless(phrase(project, "work_is_in", tree=line.place.tree))], paint)
    rows += overview.block("warn", [paint(one_line(warning, 250), "warn") for warning in warnings], paint)
    rows += overview.block("auto", overview.automation_rows(found)[:2], paint)
    rows += overview.block("bundle", list(map(harmless, places)), paint)
    return rows


def _verdict(line: LineState, paint: Paint, brief: bool) -> str:
    reasons = 1000
    columns = 100_000
    if brief:
        reasons = 5
        columns = 400
    verdict, style = overview.freshness(line, reasons)
    row = f"{harmless(line.name)}: {paint(one_line(verdict, columns), style)}"
    age = line.verdict.age
    if line.verdict.stale and age is not None and age <= MAX_AGE:  # an older one has its age among the reasons
        row += f" (sealed {show_duration(age)} ago)"
    return row


def _sections(project: Project, line: LineState, bundle: Bundle, brief: bool) -> list[Section]:
    notes = [f"- {note.id}{overview.note_age(note)}: {note.text}" for note in line.notes]
    if line.withheld:
        notes.append(phrase(project, "withheld", count=line.withheld))
    status = ""
    if line.status != "open":
        status = phrase(project, f"status_{line.status}", line=quote(line.name))
    # A host that cuts the text keeps its start, so a long goal must not push the first step out of it.
    first_step = ""
    if brief and bundle.next and len(bundle.goal) + len(bundle.constraints) > 600:
        first_step = clip(bundle.next[0], 400)
    return [
        ("status", status),
        ("first_step", first_step),
        ("goal", bundle.goal),
        ("constraints", bundle.constraints),
        ("last_check", last_check.describe(project, line.name)),
        ("steps", "\n".join(f"{number}. {step}" for number, step in enumerate(bundle.next, 1))),
        ("check", bundle.verify),
        ("files", ", ".join(bundle.files)),
        ("decisions", bundle.decisions),
        ("dead_ends", bundle.dead_ends),
        ("notes", "\n".join(notes)),
        ("closing_note", bundle.closing_note),
        ("done", "\n".join(f"- {step}" for step in bundle.done[-_RECENTLY_DONE:])),
        ("dropped", "\n".join(f"- {step}: {reason}" for step, reason in bundle.dropped)),
        ("other", "\n\n".join("\n".join(filter(None, section)) for section in bundle.other)),
    ]


def _fitted(
    project: Project, sections: list[Section], room: int | None, path: str, paint: Paint = overview.plain
) -> str:
    texts = {phrase(project, f"heading_{key}"): harmless(text) for key, text in sections if text}
    shares = {heading: size(text) for heading, text in texts.items()}
    headings = sum(size(heading) + 5 for heading in texts)
    if room is not None and headings + sum(shares.values()) > room:
        notice = size(phrase(project, "left_out", parts="", path=path)) + headings
        shares = _shared(shares, room - headings - notice)
    parts = [f"{paint(f'{heading}:', 'label')}\n{clip(text, shares[heading])}" for heading, text in texts.items()]
    cut = [heading for heading, text in texts.items() if size(text) > shares[heading]]
    if cut:
        parts.append(phrase(project, "left_out", parts=", ".join(cut), path=path))
    return "\n\n".join(parts)


def _shared(needs: dict[str, int], room: int) -> dict[str, int]:
    """Every section gets a little, then each in turn as much as it needs."""
    little = min(_EACH_AT_LEAST, room // len(needs))
    shares = {heading: min(need, little) for heading, need in needs.items()}
    for heading, need in needs.items():
        spare = room - sum(shares.values())
        shares[heading] = min(need, shares[heading] + spare)
    return shares


def purpose(project: Project, session: Session) -> str:
    """What this session is for, from its own line or its own prompts, and from nothing else."""
    if not session.line:
        requests = zip(("first_request", "latest_request"), map(secrets.mask, session.requests), strict=False)
        return _fitted(project, list(requests), None, "")
    sections = _purpose_of_line(project, session)
    if not sections:
        return ""
    path = project.store.draft_path(session.line)
    body = _fitted(project, [(key, secrets.mask(text)) for key, text in sections], HOOK_BYTES - 1500, path)
    introduction = phrase(project, "line_purpose", line=session.line, path=path, anchor=anchor(session.line))
    return f"{introduction}\n\n{body}"


def _purpose_of_line(project: Project, session: Session) -> list[Section]:
    """An unsealed edit may be just the drift that pinning is there to stop, so the goal is the sealed one."""
    edited = in_force.load(project, session.line).bundle
    sealed = edited
    if edited is None or not lines.is_sealed(edited):
        earlier = in_force.last_sealed(project, session.line, in_force.committed(project, session.line))
        if earlier:
            sealed = earlier.bundle
    if sealed is None:
        return []
    edited = edited or sealed
    constraints = edited.constraints or sealed.constraints
    if session.is_unattended:  # it may not weaken them
        constraints = sealed.constraints or edited.constraints
    return [("goal", sealed.goal), ("constraints", constraints), ("first_step", "".join(edited.next[:1]))]


def pinned(project: Project, session: Session) -> str:
    text = purpose(project, session)
    if not text:
        return ""
    return f"{PIN_MARK}\n{text}"
