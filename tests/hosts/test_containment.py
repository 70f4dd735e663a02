"""Outside `hosts/`, no code names a host or reads a key of its payloads and transcripts."""

import ast
import re

from continuity import hosts
from tests.support import CHECKOUT

PACKAGE = CHECKOUT / "continuity"
INSIDE = sorted((PACKAGE / "hosts").rglob("*.py"))
OUTSIDE = sorted(set(PACKAGE.rglob("*.py")) - set(INSIDE))
# `audit --json` has keys of its own by these names.
ALSO_OURS = {"input_tokens", "output_tokens", "tool_calls"}


def nodes(path):
    return list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def strings(path):
    """Without docstrings and help texts."""
    every = nodes(path)
    prose = {node.value for node in every if isinstance(node, ast.Expr)}
    found = {node.value for node in every if is_text(node) and node not in prose}
    return {text for text in found if "Example:" not in text}


def identifiers(path):
    found = set()
    for node in nodes(path):
        found.update(getattr(node, field, None) for field in ("id", "attr", "name", "arg", "module"))
    return found - {None}


def hosts_keys():
    """What `hosts/` gets from a record, or declares as a record's field. A plain word may be anybody's."""
    keys = set()
    for path in INSIDE:
        for node in nodes(path):
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith((".get", "within")):
                keys.update(argument.value for argument in node.args if is_text(argument))
            elif isinstance(node, ast.ClassDef) and path.name == "history.py":
                keys.update(field.target.id for field in node.body if isinstance(field, ast.AnnAssign))
    return {key for key in keys if re.search("[a-z][_A-Z]", key)} - ALSO_OURS


def test_no_host_is_named_outside():
    name = re.compile("|".join(hosts.NAMES), re.IGNORECASE)
    named = {path: list(filter(name.search, strings(path) | identifiers(path))) for path in OUTSIDE}
    assert {file: words for file, words in named.items() if words} == {}


def test_no_key_of_a_hosts_record_is_used_outside():
    keys = hosts_keys()
    assert {"isSidechain", "transcript_path", "context_window_size", "rawUsage", "last_token_usage"} <= keys
    used = {str(path.relative_to(PACKAGE)): strings(path) & keys for path in OUTSIDE}
    assert {file: found for file, found in used.items() if found} == {}
