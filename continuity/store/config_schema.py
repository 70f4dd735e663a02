"""What a config file may say. `parse` turns its text into `Config`'s fields."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable
from decimal import Decimal

from continuity import yamltext
from continuity.durations import parse_duration
from continuity.structs import Json
from continuity.yamltext import Node, Place

MAX_BYTES = 64 * 1024
_PRIVATE = ("automation", "hosts")
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SIZE = re.compile(r"([0-9]{1,12}|[0-9]{1,3}(?:[_,][0-9]{3}){1,3})|([0-9]{1,6}(?:\.[0-9]{1,3})?) ?([km])")

# Returns the value, or raises a ValueError that holds the cause and the fix.
Convert = Callable[[Node], object]


def _word(node: Node) -> str:
    return node.value.strip().lower() if isinstance(node.value, str) else ""


def _wrong(node: Node, wanted: str) -> ValueError:
    if isinstance(node.value, str):
        return ValueError(f"{node.value[:40]!r} is not valid. Write {wanted}")
    found = "no value" if node.value is None else "a list" if isinstance(node.value, list) else "a mapping"
    return ValueError(f"found {found}. Write {wanted}")


def _choice(*words: str) -> Convert:
    def convert(node: Node) -> str:
        if _word(node) not in words:
            raise _wrong(node, " or ".join(words))
        return _word(node)

    return convert


def _count(least: int) -> Convert:
    def convert(node: Node) -> int:
        if not re.fullmatch("[0-9]{1,9}", _word(node)) or int(_word(node)) < least:
            raise _wrong(node, f"a whole number, {least} or more")
        return int(_word(node))

    return convert


def _switch(node: Node) -> bool:
    if _word(node) not in _SWITCH:
        raise _wrong(node, "true or false")
    return _SWITCH[_word(node)]


def _size(node: Node, wanted: str = "a number of tokens, like 300000, 300k or 1m") -> int:
    size = 0
    if found := _SIZE.fullmatch(_word(node)):
        whole, number, unit = found.groups()
        size = int(re.sub("[_,]", "", whole) if whole else Decimal(number) * (1000 if unit == "k" else 1_000_000))
    if not size:
        raise _wrong(node, wanted)
    return size


def _window(node: Node) -> int | None:
    if node.value is None or _word(node) == "auto":
        return None
    return _size(node, "auto, or a number of tokens like 200k")


def _duration(node: Node) -> float:
    if not isinstance(node.value, str):
        raise _wrong(node, "a duration like 90s, 2m or 1h")
    return parse_duration(node.value)


def _span(node: Node) -> float:
    if not (seconds := _duration(node)):
        raise _wrong(node, "a duration above zero, like 15m")
    return seconds


def _program(node: Node) -> str:
    if not isinstance(node.value, str) or not node.value.strip():
        raise _wrong(node, "the program's name or path, and put its arguments in `args`")
    return node.value


def _arguments(node: Node) -> list[str]:
    items = [] if node.value is None else node.value
    if not isinstance(items, list) or not all(isinstance(item.value, str) for item in items):
        raise _wrong(node, 'a list of words, like ["--model", "large"]')
    return [str(item.value) for item in items]


def _command(node: Node) -> str | list[str] | None:
    return (node.value.strip() if isinstance(node.value, str) else _arguments(node)) or None


_SCHEMA: Json = {
    "format": _choice("1"),
    "language": _choice("en", "zh"),
    "guard": {"handoff_at": _size, "window": _window},
    "prompt": {"budget": _count(1), "probes": _count(0)},
    "lock": {"enforce": _switch, "idle": _span},
    "breakers": {"enabled": _switch},
    "automation": {
        "launcher": _choice("auto", "headless", "tmux", "manual"),
        "delay": _duration,
        "until_done": _switch,
        "max_hops": _count(1),
        "max_per_day": _count(0),
        "timeout": _span,
        "grace": _duration,
        "backoff": _duration,
        "notify": _command,
    },
}


def parse(text: str, origin: str, *, trusted: bool, hosts: tuple[str, ...]) -> Json:
    """The fields that `text` sets. Only the user's own file is `trusted` to spend money or name a command."""
    place = Place(origin, "bad_config")
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise place.refuse(1, f"the config is over {MAX_BYTES // 1024} KiB. Keep only the keys that you change.")
    keys = yamltext.load(text, place)
    for name in _PRIVATE:
        if not trusted and name in keys and keys[name].value:
            raise place.refuse(
                keys[name].line,
                f"`{name}` can spend money or run a command, so a project may not set it. "
                "Move it to your own config, ~/.config/continuity/config.yaml.",
            )
    schema = _SCHEMA | {"hosts": {host: {"command": _program, "args": _arguments} for host in hosts}}
    fields: Json = {}
    for name, value in _read(keys, schema, "", place).items():
        if isinstance(value, dict) and name != "hosts":
            fields |= {f"{name}_{key}": setting for key, setting in value.items()}
        elif name != "format":
            fields[name] = value
    return fields


def _read(keys: dict[str, Node], schema: Json, prefix: str, place: Place) -> Json:
    values: Json = {}
    for name, node in keys.items():
        path, rule = prefix + name, schema.get(name)
        if rule is None:
            raise place.refuse(node.line, f"unknown key `{path[:60]}`. {_suggest(name[:60], schema)}")
        try:
            if not isinstance(rule, dict):
                values[name] = rule(node)
            elif not isinstance(node.value, dict | None):
                raise _wrong(node, f"its keys ({', '.join(rule)}) indented below it, as `key: value`")
            elif section := _read(node.value or {}, rule, path + ".", place):
                values[name] = section
        except ValueError as error:
            raise place.refuse(node.line, f"`{path}`: {error}.") from None
    return values


def _suggest(name: str, schema: Json) -> str:
    """The nearest key at this level, or the section of one that lost its indentation."""
    homes = {key: section for section, rule in _SCHEMA.items() if isinstance(rule, dict) for key in rule}
    leaf = name.rpartition(".")[2]
    if leaf in homes and leaf not in schema:
        return f"Write `{leaf}:` indented under `{homes[leaf]}:`."
    if near := _nearest(name, schema):
        return f"Did you mean `{near}`?"
    if near := _nearest(leaf, homes):
        return f"Did you mean `{near}`, indented under `{homes[near]}:`?"
    return f"Remove it, or use one of: {', '.join(schema)}."


def _nearest(name: str, known: Iterable[str]) -> str:
    return next(iter(difflib.get_close_matches(name.lower(), list(known), n=1)), "")
