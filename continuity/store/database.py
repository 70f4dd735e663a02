"""`run/state.db`. Each row is a packed record, beside the few columns that it is looked up by."""

from __future__ import annotations

import os
import sqlite3
from contextlib import contextmanager, suppress

from continuity.errors import Refused
from continuity.store import files
from continuity.store.paths import Store
from continuity.store.rows import Automation, Compaction, Lease, Mark, Session, Thread, Version
from continuity.structs import Json, Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Generic, TypeVar

    Row = TypeVar("Row", bound=Struct)
else:
    Row, Generic = Struct, {Struct: object}  # `typing` is too slow to import here

FORMAT = 1
_SCHEMA = f"""
CREATE TABLE sessions (id PRIMARY KEY, line, pid, seen, data);
CREATE INDEX sessions_by_time ON sessions (seen);
CREATE INDEX sessions_by_line ON sessions (line, seen);
CREATE INDEX sessions_by_pid ON sessions (pid) WHERE pid IS NOT NULL;
CREATE TABLE threads (session, agent, data, PRIMARY KEY (session, agent));
CREATE TABLE leases (tree PRIMARY KEY, data);
CREATE TABLE marks (line, session, data, PRIMARY KEY (line, session));
CREATE TABLE versions (line, number, automation, data, PRIMARY KEY (line, number));
CREATE TABLE automations (id PRIMARY KEY, line, status, created, started, data);
CREATE INDEX automations_by_line ON automations (line, created);
CREATE INDEX automations_by_status ON automations (status);
CREATE INDEX automations_by_time ON automations (created);
CREATE TABLE compactions (host, model, data, PRIMARY KEY (host, model));
PRAGMA user_version = {FORMAT};
"""


class Table(Generic[Row]):
    """Conditions are SQL written in this package; values are always bound."""

    def __init__(self, connection: sqlite3.Connection, name: str, kind: type[Row], keys: str, others: str = "") -> None:
        self.connection, self.name, self.kind = connection, name, kind
        self.columns = [*keys.split(), *others.split()]
        self.by_key = " AND ".join(f"{key} = ?" for key in keys.split())

    def get(self, *key: object) -> Row | None:
        return self.first(self.by_key, *key)

    def first(self, condition: str, *values: object) -> Row | None:
        return next(iter(self.where(f"{condition} LIMIT 1", *values)), None)

    def where(self, condition: str = "1", *values: object) -> list[Row]:
        rows = self.connection.execute(f"SELECT data FROM {self.name} WHERE {condition}", _bound(values))
        return [self.kind(**_unpacked(data)) for (data,) in rows]

    def put(self, row: Row) -> None:
        values = (*(getattr(row, column) for column in self.columns), files.pack(vars(row)))
        self.connection.execute(f"REPLACE INTO {self.name} VALUES ({', '.join('?' * len(values))})", _bound(values))

    def drop(self, *key: object) -> None:
        self.drop_where(self.by_key, *key)

    def drop_where(self, condition: str, *values: object) -> None:
        self.connection.execute(f"DELETE FROM {self.name} WHERE {condition}", _bound(values))


def _unpacked(data: bytes) -> Json:
    if (fields := files.unpack(data)) is None:
        raise sqlite3.DatabaseError("a row cannot be read")
    return fields


def _bound(values: tuple[object, ...]) -> list[object]:
    """A path may hold bytes that are no UTF-8, which SQLite refuses."""
    return [value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value for value in values]


class _Connection(sqlite3.Connection):
    """It lives as long as its project, which has no end of its own, and Python 3.13 warns of one left open."""

    def __init__(self, path: str, patience: float = 0) -> None:
        super().__init__(path, timeout=patience, isolation_level=None, check_same_thread=False)

    def __del__(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # it never opened
            self.close()  # in whichever thread collects it


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.pinned: tuple[str, int] | None = None
        self.sessions = Table(connection, "sessions", Session, "id", "line pid seen")
        self.threads = Table(connection, "threads", Thread, "session agent")
        self.leases = Table(connection, "leases", Lease, "tree")
        self.marks = Table(connection, "marks", Mark, "line session")
        self.versions = Table(connection, "versions", Version, "line number", "automation")
        self.automations = Table(connection, "automations", Automation, "id", "line status created started")
        self.compactions = Table(connection, "compactions", Compaction, "host model")

    def pin(self, path: str) -> None:
        """For a process that lives long enough to see `run/` deleted or repaired."""
        self.pinned = path, os.stat(path).st_ino

    def is_gone(self) -> bool:
        """Then it must not be touched again: SQLite would take the new file's journal for its own."""
        try:
            return bool(self.pinned and os.stat(self.pinned[0]).st_ino != self.pinned[1])
        except FileNotFoundError:
            return True

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once: one that reads first fails without waiting. An inner one joins the outer."""
        if self.connection.in_transaction:
            yield
            return
        self.connection.execute("BEGIN IMMEDIATE")
        with self.connection:
            yield

    def latest_version(self, line: str) -> Version | None:
        return self.versions.first("line = ? ORDER BY number DESC", line)

    def version_number(self, line: str) -> int:
        found = self.connection.execute("SELECT max(number) FROM versions WHERE line = ?", _bound((line,)))
        return found.fetchone()[0] or 0


def empty() -> Database:
    connection = _Connection(":memory:")
    connection.executescript(_SCHEMA)
    return Database(connection)


def connect(store: Store, patience: float) -> Database:
    path = store.run_path("state.db")
    if not os.path.exists(path):
        _create(store, path, patience)
    # The default journal, unlike WAL, can be read where nothing can be written.
    database = Database(_Connection(path, patience))
    database.connection.execute("PRAGMA synchronous = NORMAL")
    (version,) = database.connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise Refused("newer_format", f"A newer continuity wrote {path} (format {version}). Upgrade yours.")
    if version < 1:
        raise sqlite3.DatabaseError("it is empty")
    return database


def _create(store: Store, path: str, patience: float) -> None:
    """Built aside, so that an empty file always means damage and never a creation under way."""
    with files.documents_locked(store, patience):
        if not os.path.exists(path):
            with suppress(FileNotFoundError):
                os.unlink(f"{path}-journal")  # SQLite would play a dead database's journal into the new one
            fresh = empty()
            files.write_bytes(path, fresh.connection.serialize())


def explain(error: sqlite3.Error) -> Refused:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return Refused("store_busy", "Another process is holding the run state. Try again.")
    if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
        return Refused("cannot_write", f"The run state cannot be written ({error}). Check disk space and permissions.")
    return Refused("damaged_run_state", f"The run state is damaged ({error}). Run `continuity doctor --repair`.")
