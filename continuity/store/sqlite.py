"""SQLite's own module. The `sqlite3` package adds only adapters for dates, and loading those slows a hook by 7%."""

__all__ = ["Connection", "Cursor", "DatabaseError", "Error", "ProgrammingError"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection, Cursor, DatabaseError, Error, ProgrammingError
else:
    from _sqlite3 import Connection, Cursor, DatabaseError, Error, ProgrammingError
