"""What the run state holds. A field added here needs a default, so that older rows still load."""

from __future__ import annotations

from continuity.structs import Json, Struct


class Session(Struct):
    id: str
    host: str
    tree: str
    started: float
    pulse: Json  # the moment of its latest hook
    fired: dict[str, float]  # the host's events, and when each last came
    seen: float = 0
    ended: bool = False
    in_turn: bool = False
    transcript: str = ""
    model: str = ""
    window: int | None = None
    pid: int | None = None
    process: Json | None = None

    # Binding
    line: str = ""
    version: int = 0  # the line's latest sealed version that it knows of
    owed_state: bool = False
    state_unread: bool = False  # a refusal holds the line's new state, but the model has yet to be sent it
    state_at: int | None = None  # the number of calls made when a hook first delivered state
    automation: str = ""  # the one that started it
    attended: bool = False  # a person has typed into this hop
    budget: int | None = None
    requests: tuple[str, ...] = ()  # unbound: a person's first and latest
    scheduled: tuple[str, ...] = ()
    told_of_lock: str = ""
    told_unbound: bool = False

    # Work
    calls: int = 0
    writes: int = 0
    changes: int = 0  # calls of any thread that may have changed another call's answer
    wrote_this_turn: bool = False
    edits_allowed: bool = False  # the host has let it edit a file
    running: dict[str, Json]  # calls that have not answered yet
    agents: tuple[str, ...] = ()
    awaiting_agents: bool = False  # its turn has ended but for subagents in the background
    files: tuple[str, ...] = ()  # edited since its last handoff
    edited_at: float = 0  # when an edit tool last changed the tree's content
    last_message: str = ""

    # Bundles
    watched: dict[str, list[str]]  # path -> [line, signature when last looked at]
    edited: dict[str, str]  # line -> the path of the edit that is yet to be sealed
    created: tuple[str, ...] = ()
    handoff: str = ""  # the tree's content when it last updated its bundle
    handoff_at: float = 0

    # The guard
    size: int | None = None
    scanned: int = 0  # transcript bytes already looked at
    pinned_ahead: bool = False
    owed_pin: bool = False
    tier: int = 0
    snooze: int = 0  # left alone below this size
    due: str = ""  # why it must hand off: context | budget | timeout, or compacted once that has lapsed
    due_at: float = 0
    due_calls: int = 0
    blocks: int = 0
    gave_up: bool = False
    registered: str = ""  # its successor
    announced: str = ""  # the successor that its user has been told of


class Lease(Struct):
    tree: str
    line: str
    owner: str  # a session's id, an automation's, or whatever a script calls itself
    kind: str  # session | hop | manual | run
    pulse: Json
    idle: float
    host: str = ""
    session: str = ""  # the session whose writes it covers
    automation: str = ""
    busy: bool = False  # a tool call is running
    expires: float | None = None
    process: Json | None = None
    keeper: Json | None = None  # the runner or `lock run`, which clears up after `process`
    transcript: str = ""


class Mark(Struct):
    """Work on a line that no handoff covers yet. Sealing the line removes it."""

    line: str
    session: str
    tree: str
    baseline: str = ""  # the tree's content before a shell command that may turn out to have changed nothing
    changed: bool = False
    full: bool = False  # the guard gave up on the session
    files: tuple[str, ...] = ()
    salvage: str = ""


class Version(Struct):
    line: str
    number: int
    time: float
    digest: str
    text: str
    session: str = ""
    automation: str = ""


class Automation(Struct):
    id: str
    line: str
    host: str
    tree: str
    created: float
    status: str = "pending"
    reason: str = ""
    launcher: str = "manual"
    due: float = 0
    branches: dict[str, str]  # by repository, as registered
    model: str = ""
    mode: str = ""
    chosen: bool = False  # the user asked for unattended sessions
    until_done: bool = False
    predecessor: str = ""  # the session that registered it
    previous: str = ""  # the automation before it in the chain
    successor: str = ""
    idle_hops: int = 0  # hops in a row before it that closed no step
    retries: int = 0
    call: Json | None = None  # the arguments for the host's own scheduler
    runner: Json | None = None
    pulse: Json
    notified: bool = False
    stopped: bool = False  # its user asked for its process to be ended
    dismissed: bool = False  # the user has dealt with how it ended

    # From its start
    started: float = 0
    ended: float = 0
    session: str = ""
    process: Json | None = None
    children: tuple[Json, ...] = ()
    began: Json | None = None  # `started` as a moment, so that sleep does not count towards `timeout`
    timeout: float = 0
    cause: str = ""  # why its runner is ending it
    sealed: bool = False
    steps: tuple[str, ...] = ()
    done_before: int = 0
    commits: dict[str, str] | None = None  # by repository
    content: str = ""
    snapshots: tuple[str, ...] = ()  # repositories in which `refs/continuity/<id>` was saved
    closed_steps: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()


class Transition(Struct):
    """One change of an automation's status."""

    number: int
    automation: str
    line: str
    time: float
    before: str  # empty for its registration
    after: str
    reason: str


class Compaction(Struct):
    """The size at which a host was last seen to compact by itself."""

    host: str
    model: str
    size: int
    time: float


class Thread(Struct):
    """The breakers' state for a session's main thread or one of its subagents."""

    session: str
    agent: str
    changes: int
    watch: Json


def short_id(session_id: str) -> str:
    """Ids that begin with a time differ only at the end."""
    if len(session_id) == 36 and session_id.count("-") == 4:
        return f"…{session_id[-7:]}" if session_id[14] == "7" else session_id[:8]
    return session_id
