"""Recording a tree, reading only the files that changed since it was last recorded."""

from __future__ import annotations

import json
import os

from continuity.git.checkpoints.facts import FACTS, FILES, Facts
from continuity.git.checkpoints.listing import Listing
from continuity.git.checkpoints.objects import Objects, Writer, can_hold
from continuity.git.entries import FILE, LINK, mode_of
from continuity.store import files
from continuity.structs import Struct

LARGEST = 16 << 20


class Checkpoint(Struct):
    id: str
    too_large: list[str]
    unreadable: list[str]


class Latest(Struct):
    """A tree's last checkpoint, and the signature that each of its files had."""

    id: str
    signatures: dict[str, int | None]


def load_latest(path: str) -> Latest:
    try:
        with open(path, "rb") as file:
            return Latest(**json.load(file))
    except (FileNotFoundError, ValueError):
        return Latest(id="", signatures={})


def save_latest(path: str, latest: Latest) -> None:
    files.write_bytes(path, json.dumps(vars(latest)).encode(), durable=False)


def record(objects: Objects, tree: str, listing: Listing, latest: Latest) -> Checkpoint:
    """Leaves in `listing.files` just what the checkpoint holds."""
    known = latest.signatures
    fresh = [path for path, signature in listing.files.items() if signature is None or signature != known.get(path)]
    too_large: dict[str, str] = {}
    with objects.writing(latest.id) as writer:
        # Deletions come first, as a file may have become a folder.
        for path in known.keys() - listing.files.keys():
            writer.delete(FILES + path)
        for path in fresh:
            if not _store(writer, tree, path, too_large, listing.unreadable):
                writer.delete(FILES + path)
                del listing.files[path]
        facts = Facts(listing.head, listing.staged, listing.hidden + listing.unreadable, too_large)
        writer.put(FACTS, FILE, facts.encode())
    return Checkpoint(id=writer.id, too_large=sorted(too_large), unreadable=sorted(set(listing.unreadable)))


def _store(writer: Writer, tree: str, path: str, too_large: dict[str, str], unreadable: list[str]) -> bool:
    file = os.path.join(tree, path)
    try:
        info = os.lstat(file)
        mode = mode_of(info.st_mode)
        if not mode:
            return False
        if not can_hold(path, mode):
            unreadable.append(path)
            return False
        if info.st_size > LARGEST:
            too_large[path] = f"{info.st_size}:{info.st_mtime_ns}"
            return False
        data = content(file, mode)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        unreadable.append(path)
        return False
    writer.put(FILES + path, mode, data)
    return True


def content(file: str, mode: str) -> bytes:
    if mode == LINK:
        return os.fsencode(os.readlink(file))
    with open(file, "rb", buffering=0) as source:
        return source.read()
