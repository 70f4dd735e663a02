"""One result of `doctor`."""

from typing import Literal

from continuity.structs import Struct


class Finding(Struct):
    level: Literal["ok", "warning", "fault"]
    code: str  # stable, for scripts
    message: str
    fix: str
    host: str = ""


class Firing(Struct):
    """One installed hook."""

    host: str
    event: str
    file: str
    milliseconds: int | None  # of the sample; None if it was not run
    error: str
    last_fired: float | None  # for real, in this store


def ok(code: str, message: str) -> Finding:
    return Finding(level="ok", code=code, message=message, fix="")


def warning(code: str, message: str, fix: str) -> Finding:
    return Finding(level="warning", code=code, message=message, fix=fix)


def fault(code: str, message: str, fix: str) -> Finding:
    return Finding(level="fault", code=code, message=message, fix=fix)


def reinstall(host: str) -> str:
    """The commonest fix."""
    return f"Run `continuity install {host}`."
