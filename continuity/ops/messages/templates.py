"""Rendering the shipped templates, or a project's overrides of them.

An override comes from the repository and is rendered inside hooks. Jinja's sandbox stops it reaching Python, but not
from taking for ever, so it may also use only the constructs below.
"""

from __future__ import annotations

import os

from jinja2 import StrictUndefined, TemplateError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from continuity.errors import Refused
from continuity.ops.project import Project
from continuity.store import faults, files
from continuity.store.paths import STORE, shipped
from continuity.text import clip, without_bom

_MAX_BYTES = 16 * 1024
_CONSTRUCTS = (
    nodes.Output,
    nodes.TemplateData,
    nodes.Name,
    nodes.Const,
    nodes.Getattr,
    nodes.Concat,
    nodes.If,
    nodes.CondExpr,
    nodes.Not,
    nodes.And,
    nodes.Or,
    nodes.Compare,
    nodes.Operand,
)
_FILTERS = ("capitalize", "default", "first", "join", "last", "length", "lower", "title", "trim", "upper")


def render(project: Project, name: str, **values: object) -> str:
    file = f"{name}.j2"
    for parts in ((project.config.language, file), (file,)):
        path = project.store.path("templates", *parts)
        if os.path.lexists(path):
            origin = "/".join((STORE, "templates", *parts))
            source = files.read_text(path, _MAX_BYTES, origin, within=project.store.dir)
            return _render(source, origin, values)
    return _render_shipped(project, name, values)


def render_or_default(project: Project, name: str, **values: object) -> str:
    """For hooks: a broken override must not switch the guard off."""
    try:
        return render(project, name, **values)
    except Refused as error:
        faults.record(project.store, "template", error.with_traceback(None))
        return _render_shipped(project, name, values)


def _render_shipped(project: Project, name: str, values: dict[str, object]) -> str:
    path = shipped("templates", project.config.language, f"{name}.j2")
    return _render(files.read_text(path, _MAX_BYTES), path, values)


def _render(source: str, origin: str, values: dict[str, object]) -> str:
    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.globals.clear()
    try:
        tree = environment.parse(without_bom(source))
        _check(tree, origin)
        text = ""
        for piece in environment.from_string(tree).generate(values):
            text += piece
            if len(text) > _MAX_BYTES:
                break
    except (TemplateError, TypeError, ValueError, RecursionError, SyntaxError) as error:
        names = ", ".join(values)
        where = f"{origin}:{getattr(error, 'lineno', 1)}"
        raise Refused("bad_template", f"{where}: {error}. It may use: {names}. Mend or remove it.") from None
    return clip(text.strip(), _MAX_BYTES)


def _is_allowed(node: nodes.Node) -> bool:
    """Only a given value, which is short, may be looped over or joined. Tests like `odd` would format a string."""
    if isinstance(node, nodes.For):
        return isinstance(node.iter, nodes.Name) and not node.find(nodes.For)
    if isinstance(node, nodes.Filter) and node.name == "join":
        by_constant = all(isinstance(argument, nodes.Const) for argument in node.args)
        return isinstance(node.node, nodes.Name) and by_constant
    if isinstance(node, nodes.Filter):
        return node.name in _FILTERS
    if isinstance(node, nodes.Test):
        return node.name in ("defined", "undefined", "none")
    return isinstance(node, _CONSTRUCTS)


def _check(tree: nodes.Template, origin: str) -> None:
    for node in tree.find_all(nodes.Node):
        if not _is_allowed(node):
            raise Refused(
                "bad_template",
                f"{origin}:{node.lineno}: a template may use only names, `if`, unnested loops over a name, and the "
                f"filters {', '.join(_FILTERS)}. Mend or remove it.",
            )
