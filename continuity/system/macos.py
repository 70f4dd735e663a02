"""What macOS does otherwise than Linux, and neither psutil nor the standard library covers."""

from __future__ import annotations

import os
from functools import cache


@cache
def boot_id() -> str:
    """psutil's `boot_time` would move whenever the clock is set. Empty where a sandbox hides it."""
    import ctypes

    value = ctypes.create_string_buffer(64)
    size = ctypes.c_size_t(len(value))
    ctypes.CDLL(None).sysctlbyname(b"kern.bootsessionuuid", value, ctypes.byref(size), None, ctypes.c_size_t(0))
    return value.value.decode()


@cache
def machine_id() -> str:
    """Its name would change with the network that it is on."""
    import ctypes

    value = ctypes.create_string_buffer(16)
    patience = (ctypes.c_long * 2)(1, 0)
    ctypes.CDLL(None).gethostuuid(value, patience)
    return value.raw.hex()


def real_path(path: str) -> str:
    """Each name as its folder lists it: most volumes take any case and Unicode form, and `realpath` mends neither."""
    real = os.sep
    for name in os.path.realpath(path).split(os.sep):
        if name:
            real = os.path.join(real, _as_listed(real, name))
    return real


def _as_listed(folder: str, name: str) -> str:
    """The volume itself says whether two spellings are one file."""
    try:
        info = os.lstat(os.path.join(folder, name))
        names = os.listdir(folder)
        if name in names:
            return name
        for listed in names:
            if _folded(listed) == _folded(name) and os.path.samestat(info, os.lstat(os.path.join(folder, listed))):
                return listed
    except OSError:
        pass
    return name


def _folded(name: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFD", name).casefold()
