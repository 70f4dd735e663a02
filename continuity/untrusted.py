"""Reading JSON that others wrote: a value of the wrong type counts as absent."""

from continuity.structs import Json


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def count(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0
