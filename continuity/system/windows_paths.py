"""The many spellings of one path on Windows. Case, links and short names are left to `realpath`."""

from __future__ import annotations

import os

# What stands before a drive's letter, and what after it.
_DRIVES = (
    ("//?/", ":"),
    ("//./", ":"),
    ("/??/", ":"),
    ("//localhost/", "$"),
    ("//127.0.0.1/", "$"),
    ("/cygdrive/", ""),
    ("/mnt/", ""),
    ("/", ":"),
    ("/", ""),  # Git Bash's, which hosts' file tools take too
)


def plain(path: str) -> str:
    slashed = path.replace("\\", "/")
    if slashed[:8].upper() == "//?/UNC/":
        slashed = "//" + slashed[8:]
    parts = _with_drive(slashed).split("/")
    return "\\".join(map(_name, parts))


def _with_drive(path: str) -> str:
    own_share = (f"//{os.environ.get('COMPUTERNAME', 'localhost').lower()}/", "$")
    for before, after in (*_DRIVES, own_share):
        drive, _, rest = path[len(before) :].partition("/")
        letter = drive[:1]
        if path.lower().startswith(before) and letter.isascii() and letter.isalpha() and drive[1:] == after:
            return f"{letter.upper()}:/{rest}"
    return path


def _name(part: str) -> str:
    """Windows drops dots and spaces at a name's end. A file's unnamed stream is the file."""
    if part.upper().endswith("::$DATA"):
        part = part[:-7]
    return part.rstrip(". ") or part
