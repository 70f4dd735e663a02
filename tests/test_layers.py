"""Imports point one way: down this list."""

import ast

from tests.support import CHECKOUT

LAYERS = [
    {"__main__"},
    {"cli", "hook", "runner"},
    {"ops", "audit"},
    {"rules", "importer"},
    {"hosts"},
    {"shell"},
    {"store", "git"},
    {"bundle"},
    {"system"},
]
SOURCES = sorted((CHECKOUT / "continuity").rglob("*.py"))


def depth(part):
    return next((index for index, layer in enumerate(LAYERS) if part in layer), len(LAYERS))


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "continuity" and len(name) > 1)


def test_imports_point_down_and_the_entries_stay_apart():
    for path in SOURCES:
        own = path.relative_to(CHECKOUT / "continuity").with_suffix("").parts[0]
        for part in set(imported_parts(path)) - {own}:
            assert depth(part) >= depth(own) + (own in LAYERS[1]), f"{path} imports {part}"
