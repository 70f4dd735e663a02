"""Plain values for code that hooks load.

Importing `dataclasses` or `typing` would add half again to every hook. A `Record` is checked by mypy as a
keyword-only dataclass and is a `SimpleNamespace` at run time. Defaults are class attributes, so they must be
immutable, and `vars()` holds only the fields that were set.
"""

__all__ = ["Json", "Record"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, dataclass_transform

    Json = dict[str, Any]

    @dataclass_transform(kw_only_default=True)
    class Record: ...

else:
    from types import SimpleNamespace as Record

    Json = dict
