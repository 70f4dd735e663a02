"""Lines as their bundles now stand on disk."""

from __future__ import annotations

import re

from continuity.bundle.values import MAX_BYTES, STAMP_BYTES, Bundle
from continuity.errors import Refused
from continuity.store import cache, files, names
from continuity.store.paths import STORE, Store
from continuity.structs import Json, Struct

_STAMPS_IN_CONFLICT = r"(?m)^<{7} .*\nstamp:.*\n(?:\|{7}.*\n(?:stamp:.*\n)?)?={7}\s*\nstamp:.*\n>{7} .*\n"


class Line(Struct):
    name: str
    status: str  # open | blocked | awaiting-check | done | broken
    bundle: Bundle | None = None  # None if broken
    error: str = ""
    goal_drifted: bool = False  # set by whoever has compared it with the sealed one


def origin(name: str) -> str:
    return f"{STORE}/lines/{name}.md"


def read(store: Store, name: str) -> str:
    text = read_file(store.bundle_path(name), origin(name), within=store.dir)
    # When two teammates seal, their stamps conflict even if their edits merge. Neither stamp is true of the result.
    return re.sub(_STAMPS_IN_CONFLICT, "", text, count=1) if "\n<<<<<<<" in text else text


def read_file(path: str, shown: str = "", within: str = "") -> str:
    return files.read_text(path, MAX_BYTES, shown, within, STAMP_BYTES)


def decode(data: bytes, shown: str) -> str:
    return files.within_limit(data, MAX_BYTES, shown, STAMP_BYTES)


def parse(store: Store, name: str, text: str, shelf: str = "lines") -> Bundle:
    def fields() -> Json:
        from continuity.bundle import document

        return vars(document.parse(text, origin(name)))

    return Bundle(**cache.parsed(store.run_path(), f"{shelf}/{name}", text, fields))


def load(store: Store, name: str) -> Line:
    try:
        bundle = parse(store, name, read(store, name))
    except Refused as error:
        return Line(name=name, status="broken", error=error.message)
    except OSError as error:
        return Line(name=name, status="broken", error=f"{origin(name)}:1: {error.strerror}.")
    if not bundle.goal:
        return Line(name=name, status="broken", error=f"{origin(name)}:1: there is no goal. Add a `## Goal` section.")
    return Line(name=name, status=status(bundle), bundle=bundle)


def unfinished(store: Store) -> list[Line]:
    return [line for name in names.listed(store) if (line := load(store, name)).status != "done"]


def is_sealed(bundle: Bundle) -> bool:
    return bundle.stamp.get("digest") == bundle.digest


def status(bundle: Bundle) -> str:
    """Only `continuity done` closes a line, and its stamp says so; `status: done` typed by hand is a claim."""
    if bundle.status == "done" and bundle.stamp.get("closed") and is_sealed(bundle):
        return "done"
    if bundle.status == "blocked":
        return "blocked"
    return "open" if bundle.next and bundle.status == "open" else "awaiting-check"
