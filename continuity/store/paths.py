"""Where things are: the store, the working tree, the user's own folders and the shipped data."""

import os

STORE = ".continuity"
# Drafts of a session whose sandbox is a subfolder. Under the name of the store, it would be taken for one.
DESK = ".continuity-drafts"


class Store:
    """`root` holds the store. `tree` is the working tree in use: `root`, or its twin in a linked worktree."""

    def __init__(self, root: str, tree: str = "") -> None:
        self.root, self.tree = root, tree or root
        self.dir = os.path.join(root, STORE)
        # Where an agent edits bundles, if its sandbox cannot write to the store.
        self.drafts = "" if self.tree == root else os.path.join(self.tree, STORE, "drafts")

    def path(self, *parts: str) -> str:
        return os.path.join(self.dir, *parts)

    def run_path(self, *parts: str) -> str:
        return self.path("run", *parts)

    def database_path(self) -> str:
        return self.run_path("state.db")

    def log_path(self, automation: str) -> str:
        return self.run_path("logs", f"{automation}.log")

    def bundle_path(self, line: str) -> str:
        return self.path("lines", f"{line}.md")

    def draft_path(self, line: str) -> str:
        return os.path.join(self.drafts, f"{line}.md") if self.drafts else self.bundle_path(line)

    def confine_to(self, folder: str) -> None:
        if folder != self.tree and is_within(folder, self.tree) and not is_within(folder, self.dir):
            self.drafts = os.path.join(folder, DESK)


def ancestors(folder: str) -> list[str]:
    found = [folder]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def is_within(path: str, folder: str) -> bool:
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def find(folder: str) -> Store | None:
    """The nearest store above `folder`; a linked worktree uses the main worktree's, even if it has a copy."""
    chain = ancestors(os.path.realpath(folder))
    top, main = linked_worktree(chain)
    inside = chain[: chain.index(top) + 1] if top else []
    twins = [(main + tree[len(top) :], tree) for tree in inside]
    twins += [(root, top) for root in ancestors(main)[1:] if not is_within(top, root)] if top else []
    for root, tree in [*twins, *((root, root) for root in chain)]:
        if os.path.isdir(os.path.join(root, STORE)):
            return Store(root, tree)
    return None


def linked_worktree(chain: list[str]) -> tuple[str, str]:
    """The linked worktree that a chain of ancestors starts in, and its main worktree; else two empty strings."""
    for folder in chain:
        if os.path.lexists(os.path.join(folder, ".git")):
            own, common = git_dirs(folder)
            if own != common and os.path.basename(common) == ".git":
                return folder, os.path.dirname(common)
            if own == os.path.join(folder, ".git"):
                break
    return "", ""


def git_dirs(top: str) -> tuple[str, str]:
    """A worktree's own git folder and the one that it shares, read without starting git."""
    own = _pointer(os.path.join(top, ".git"), "gitdir: ") or os.path.join(top, ".git")
    return own, _pointer(os.path.join(own, "commondir"), "") or own


def _pointer(path: str, prefix: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        target = os.fsdecode(file.read(8192)).rstrip("\r\n").removeprefix(prefix)
    return os.path.realpath(os.path.join(os.path.dirname(path), target))


def user_config(*parts: str) -> str:
    return os.path.join(_user_folder("XDG_CONFIG_HOME", ".config"), *parts)


def user_cache(*parts: str) -> str:
    return os.path.join(_user_folder("XDG_CACHE_HOME", ".cache"), *parts)


def _user_folder(variable: str, default: str) -> str:
    chosen = os.environ.get(variable, "")
    return os.path.join(
        chosen if os.path.isabs(chosen) else os.path.expanduser(os.path.join("~", default)), "continuity"
    )


def shipped(*parts: str) -> str:
    """A file under `templates/` or `hooks/`: inside the package in a wheel, beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    data = os.path.join(package, "_data")
    return os.path.join(data if os.path.isdir(data) else os.path.dirname(package), *parts)
