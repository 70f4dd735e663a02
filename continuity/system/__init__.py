"""What differs by system. These few stand here because every hook needs them, and another module would cost each."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

SEVERAL_SHELLS = sys.platform == "win32"  # Git Bash and PowerShell
# Of the shell that the system comes with.
OWN_DIALECT: Literal["posix", "powershell"] = "posix"
if sys.platform == "win32":
    OWN_DIALECT = "powershell"


def native_path(path: str) -> str:
    """A path that a host or a shell would understand, as Python does."""
    if sys.platform == "win32":
        from continuity.system import windows_paths

        return windows_paths.plain(path)
    return path
