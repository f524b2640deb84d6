"""Tracks how the user's code uses the branch's copy of the database, and ends transactions that it leaves open."""

from __future__ import annotations

import gc
import os
import sqlite3
import sys
from contextlib import closing, suppress
from typing import Any

ROLLED_BACK = "Spotter rolled back a transaction that the tool left open. Call commit() to keep its writes."


class BranchCopy:
    def __init__(self, path: str, variable: str | None) -> None:
        self.path = path
        self.variable = variable
        self.is_importing = False
        self.was_opened_by_import = False

    def begin_import(self) -> None:
        # What exists by now is Strands' own, and need not be searched for connections after every call.
        gc.freeze()
        self.is_importing = True
        sys.addaudithook(self._audit)

    def end_import(self) -> None:
        self.is_importing = False

    def is_free(self) -> bool:
        """Whether the file can be replaced without this process going on with the old data."""
        return not (self.was_opened_by_import or open_connections() or self._has_descriptor())

    def end_transactions(self) -> bool:
        """Leaves exactly what was committed in the main file. False if a transaction cannot be ended."""
        if not os.path.exists(self.path):
            return True
        for connection in open_connections():
            try:
                if connection.in_transaction and self._is_used_by(connection):
                    connection.rollback()
                    print(ROLLED_BACK, file=sys.stderr)
            except sqlite3.Error:
                # It belongs to another thread.
                print(ROLLED_BACK, file=sys.stderr)
                return False
        if os.path.exists(f"{self.path}-wal"):
            with suppress(sqlite3.Error), closing(sqlite3.connect(self.path, timeout=0)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return True

    def _is_used_by(self, connection: sqlite3.Connection) -> bool:
        cursor = sqlite3.Cursor(connection)
        files = [os.fsdecode(file) for _, _, file in cursor.execute("PRAGMA database_list")]
        return os.path.realpath(self.path) in map(os.path.realpath, files)

    def _has_descriptor(self) -> bool:
        """Finds the connections of other drivers, where the system lists open files."""
        with suppress(OSError):
            copy = os.stat(self.path)
            for descriptor in os.listdir("/dev/fd"):
                with suppress(OSError):
                    if os.path.samestat(os.fstat(int(descriptor)), copy):
                        return True
        return False

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "sqlite3.connect":
            self.was_opened_by_import |= self.is_importing
        is_variable = event in ("os.putenv", "os.unsetenv") and os.fsdecode(arguments[0]) == self.variable
        if is_variable and not any(self.path in os.fsdecode(value) for value in arguments[1:]):
            raise RuntimeError(
                f"{self.variable} holds the path of the branch's copy, and changing it could reach a real "
                "database. Use os.environ.setdefault, or load_dotenv without override"
            )


def open_connections() -> list[sqlite3.Connection]:
    # A connection that was dropped without being closed lingers until it is collected.
    gc.collect()
    # isinstance would ask each object for its __class__, which makes lazy proxies load.
    return [item for item in gc.get_objects() if issubclass(type(item), sqlite3.Connection) and is_open(item)]


def is_open(connection: sqlite3.Connection) -> bool:
    try:
        return connection.total_changes >= 0
    except sqlite3.ProgrammingError:
        return False
