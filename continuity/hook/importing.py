"""How a hook finds what it imports, which is most of its cost."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec, SourceFileLoader
else:  # `importlib` would cost more than this saves
    from _frozen_importlib import ModuleSpec
    from _frozen_importlib_external import SourceFileLoader


class _OwnModules:
    """Python's search for a module costs half as much as loading it, and we know where ours are."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not (path and name.startswith("continuity.")):
            return None
        place = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        for file, folders in ((f"{place}.py", None), (f"{place}{os.sep}__init__.py", [place])):
            if os.access(file, os.R_OK):
                spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
                spec.submodule_search_locations = folders
                return spec
        return None


class _Libraries:
    """Python's `-S` skips `site`, which most events never need; the first import of a library brings it in."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path is not None or name in sys.stdlib_module_names or name == "org":  # `copy` probes for Jython
            return None
        import importlib.machinery
        import site

        sys.meta_path.remove(self)
        site.main()
        return importlib.machinery.PathFinder.find_spec(name)


def prepare() -> None:
    """Our modules then have `__spec__.origin`, but no `__file__`."""
    sys.meta_path.insert(0, _OwnModules())
    if sys.flags.no_site:
        sys.meta_path.append(_Libraries())
