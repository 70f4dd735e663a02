"""The front-matter keys that we know: their values, read and written."""

from __future__ import annotations

import json
import re

from continuity import yamltext
from continuity.bundle.front import Entry, Front, is_block
from continuity.bundle.values import FORMAT
from continuity.errors import Refused
from continuity.structs import Json
from continuity.yamltext import Node, Place

_STATUSES = ("open", "blocked", "done")
_FIXES = {
    "format": f"Write `format: {FORMAT}`.",
    "status": "Write open, blocked or done.",
    "verify": "Write one command, in quotes if it starts with a symbol; join several with `&&`.",
    "files": "Write a list of paths, like [src/a.py, src/b.py].",
    "budget": "Write a number of tool calls, like 30.",
}
_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)[A-Za-z][\w./ =&-]*(?<! )")


def read(front: Front, place: Place) -> Json:
    """`Bundle`'s fields, as far as they come from front matter."""
    nodes = {entry.name: entry.node for entry in front.entries if entry.node and entry.node.value not in (None, "")}

    def text(name: str, pattern: str, node: Node | None = None) -> str:
        if not (node := node or nodes.get(name)):
            return ""
        if not isinstance(node.value, str) or not re.fullmatch(pattern, node.value.strip(), re.I | re.S):
            found = repr(node.value[:40]) if isinstance(node.value, str) else "a list or mapping"
            raise place.refuse(node.line, f"`{name}` cannot be {found}. {_FIXES[name]}")
        return node.value

    if int(text("format", "[1-9][0-9]{0,8}") or FORMAT) > FORMAT:
        message = "this bundle's format is newer than this program. Upgrade continuity."
        raise place.refuse(nodes["format"].line, message, "newer_format")
    files = nodes.get("files")
    paths = [] if not files else files.value if isinstance(files.value, list) else [files]
    if files and isinstance(files.value, str) and ", " in files.value:
        raise place.refuse(files.line, f"`files` may be one path or several. {_FIXES['files']}")
    verify = front.get("verify")
    command = text("verify", ".*")
    return {
        "status": text("status", "|".join(_STATUSES)).strip().lower() or "open",
        "verify": command.strip() if verify and is_block(verify.lines[0]) else command,
        "files": [text("files", ".*", path) for path in paths if path.value],
        "budget": int(text("budget", "[1-9][0-9]{0,8}") or 0) or None,
        "stamp": _stamp(front, place),
    }


def put(front: Front, name: str, value: object, newline: str) -> None:
    """Sets a key, keeping its place and its comments. None leaves it empty, which clears it."""
    line = f"{name}: {_spell(value)}".rstrip()
    if not (old := front.get(name)):
        front.add(Entry(name, [line + newline]))
        return
    comment = old.node.comment if old.node else ""
    if old.node and old.node.value is None and (found := re.search(r"\s#.*", old.lines[0].rstrip())):
        comment = found[0]
    if re.match(r" #\S", comment):  # one space would make it part of the new value
        comment = " " + comment
    below = [] if is_block(old.lines[0]) else [raw for raw in old.lines[1:] if raw.lstrip().startswith("#")]
    old.lines = [line + comment + newline, *below]


def put_stamp(front: Front, stamp: Json, newline: str) -> None:
    """One line of JSON: it is YAML too, and reads a hundred times faster."""
    if not front.get("format"):
        front.entries.insert(0, Entry("format", [f"format: {FORMAT}{newline}"]))
    if not front.get("stamp"):
        front.entries.append(Entry("stamp", []))
    first, *copies = (entry for entry in front.entries if entry.name == "stamp")
    first.lines = [f"stamp: {yamltext.dump(stamp)}{newline}"]
    for copy in copies:
        copy.lines = []


def _spell(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(_spell(item) for item in value)}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    return "" if value is None else yamltext.dump(value)


def _stamp(front: Front, place: Place) -> Json:
    if not (entry := front.get("stamp")):
        return {}
    text = "".join(entry.lines)
    try:
        stamp = json.loads(text.partition(":")[2])
    except (ValueError, RecursionError):
        try:  # a formatter may have laid it out anew
            stamp = next(map(_plain, yamltext.load(text, place).values()), None)
        except Refused:
            return {}
    return stamp if isinstance(stamp, dict) and _is_text(stamp, yamltext.MAX_DEPTH) else {}


def _plain(node: Node) -> object:
    return {key: _plain(child) for key, child in node.value.items()} if isinstance(node.value, dict) else node.value


def _is_text(value: object, depth: int) -> bool:
    if isinstance(value, dict):
        return depth > 0 and all(_is_text(child, depth - 1) for child in value.values())
    return isinstance(value, str)
