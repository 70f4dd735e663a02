"""What one transcript says by itself. This is all that is cached."""

from __future__ import annotations

import msgspec


class Finding(msgspec.Struct):
    kind: str
    detail: str
    row: int | None = None  # the transcript's line; None in a file that is one JSON object
    call: int = 0  # tool calls made by then
    path: str = ""


class Requests(msgspec.Struct):
    """One column a figure, since a long session has very many."""

    keys: list[int] = []  # the same in every file that has a copy of the request
    sizes: list[int] = []  # 0 where none was recorded
    sent: list[int] = []
    written: list[int] = []
    stamps: list[str | float | None] = []


class Scan(msgspec.Struct):
    host: str
    id: str = ""
    cwd: str = ""
    parent: str = ""  # a subagent's session
    lines: list[str] = []  # those that it was bound to, in order
    started: float | None = None
    ended: float | None = None
    prompts: int = 0
    replied: bool = False
    requests: Requests = msgspec.field(default_factory=Requests)
    credits: dict[int, float] = {}
    delegated: Requests = msgspec.field(default_factory=Requests)
    agents: int = 0  # that made the delegated requests
    tools: dict[str, int] = {}
    failures: dict[str, int] = {}
    call_keys: list[int] = []
    call_rows: list[int | None] = []
    compactions: list[int] = []  # the number of requests before each
    calls_before_state: int | None = None
    state_from: str | None = None  # hook | call
    state_row: int | None = None
    would_refuse: int = 0
    findings: list[Finding] = []
    skipped: dict[str, int] = {}  # lines, by what was wrong with them
