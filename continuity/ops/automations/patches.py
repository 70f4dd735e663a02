"""What hops changed: the checkpoints around each, and what lies between them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from continuity.errors import Refused
from continuity.git.checkpoints.taking import Checkpoint
from continuity.git.command import GitError, is_installed
from continuity.git.content import is_generated
from continuity.ops.automations import lifecycle
from continuity.ops.project import Project
from continuity.store.rows import Automation

MOST_FILES = 1000
_HOPS_KEPT = 1000


def take(project: Project, tree: str) -> Checkpoint | None:
    """None on a machine that has no git which can make one. Any other failure is raised."""
    if not is_installed():
        return None
    try:
        return project.checkpoints(tree).take()
    except Refused as error:
        if error.reason == "old_git":
            return None
        raise


def record_start(project: Project, hop: Automation, checkpoint: Checkpoint | None) -> Automation:
    head = _ask_git(project, hop, "rev-parse", "--quiet", "--verify", "HEAD")
    with lifecycle.changing(project, hop) as current:
        current.head = head
        if checkpoint:
            current.checkpoint = checkpoint.id
    return current


def record_end(project: Project, hop: Automation) -> Automation:
    """Once: whatever changes later is not its work."""
    hop = project.db.automations.get(hop.id) or hop
    if hop.spans or not hop.checkpoint:
        return hop
    try:
        end = project.checkpoints(hop.tree).take()
        changes = project.checkpoints(hop.tree).compare(hop.checkpoint, end.id)
    except (Refused, GitError, OSError) as error:
        with lifecycle.changing(project, hop) as current:
            current.remark = f"what it changed could not be recorded: {error}"
        return current
    own_commit = _own_commit(project, hop, changes.after.head)
    with lifecycle.changing(project, hop) as current:
        if current.spans:  # several may settle a hop at once
            return current
        current.own_commit = own_commit
        current.spans = ([hop.checkpoint, end.id],)
        current.adopted = tuple(path for path in hop.by_products if path in changes.changes and not is_generated(path))
        current.by_products = tuple(path for path in hop.by_products if path not in current.adopted)
        current.files = tuple(sorted(changes.changes.keys() - set(current.by_products))[:MOST_FILES])
        current.not_kept = tuple([*changes.too_large(), *end.unreadable][:MOST_FILES])
    return current


def _own_commit(project: Project, hop: Automation, head: str) -> str:
    """HEAD, if it holds a commit that the hop did not begin with. A reset moves it too."""
    if head in ("", hop.head):
        return ""
    if not hop.head:
        return head
    return _ask_git(project, hop, "rev-list", "-1", f"{hop.head}..{head}")


def marked_commit(project: Project, hop: Automation) -> str:
    """The one that was made for it by a runner which then died."""
    since = ["HEAD"]
    if hop.head:
        since.append(f"^{hop.head}")
    return _ask_git(project, hop, "rev-list", "-1", f"--grep=^{mark(hop)}$", *since, "--")


def mark(hop: Automation) -> str:
    return f"Continuity-Hop: {hop.id}"


def _ask_git(project: Project, hop: Automation, *arguments: str) -> str:
    repository = project.tree(hop.tree).repositories.get(".")
    with suppress(GitError):
        if repository:
            return repository.git(*arguments).strip()
    return ""


def by_products(project: Project, line: str) -> tuple[str, ...]:
    """Files that the line's check has created, and that hold nothing which it would not write again."""
    latest = project.db.automations.latest_started_on(line)
    if latest is None:
        return ()
    return tuple(latest.by_products)


def plan_in(project: Project, line: str, tree: str) -> dict[str, Callable[[bytes], bytes]]:
    """The line's plan by its path, if it has one in that tree, with what makes a version of it fit for a commit."""
    link = project.db.plans.get(line)
    if link is None:
        return {}
    from continuity.ops.plans import committing

    return committing.amendments(project, link, tree)


def spans_of(hops: list[Automation]) -> list[tuple[str, str]]:
    return [(before, after) for hop in hops for before, after in hop.spans]


def patch(project: Project, hop: Automation, most_bytes: int | None = None) -> bytes:
    """Its own work alone: neither another's, nor what a check made. It is not masked."""
    if not hop.spans:
        raise Refused("no_checkpoint", f"Automation {hop.id} is {hop.status}, and has no checkpoints to compare.")
    changes = project.checkpoints(hop.tree).compare(*hop.spans[0])
    return changes.patch(sorted(changes.changes.keys() - set(hop.by_products)), most_bytes)


def prune(project: Project) -> None:
    kept: set[str] = set()
    for hop in project.db.automations.newest(_HOPS_KEPT):
        kept.update([hop.checkpoint, hop.checked_tree], *hop.spans)
    project.checkpoints(project.store.root).prune(kept)
