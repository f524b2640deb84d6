"""Access to the database.

Python's own SQLite may be too old for the tools' SQL, so pysqlite3 runs it. That happens in a child process, because
two copies of SQLite in one process break each other's locks.
"""

import json
import pickle
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import settings

Value = None | int | float | str | bytes
Statement = str

# Matches a comment, or captures a string, a quoted name, a word or a sign.
TOKEN = re.compile(
    r"""\ufeff|--[^\n]*|/\*.*?(?:\*/|\Z)|((?:'[^']*')+|(?:"[^"]*")+|(?:`[^`]*`)+|\[[^\]]*\]|[:@]?[\w$\x80-\U0010ffff]+|\S)""",
    re.DOTALL | re.ASCII,
)


@dataclass
class Rows:
    columns: list[str] = field(default_factory=list)
    values: list[tuple[Any, ...]] = field(default_factory=list)
    more: bool = False
    changed: int = 0


@dataclass
class Connection:
    requests: IO[bytes]
    replies: IO[bytes]

    def run(self, sql: str, parameters: Mapping[str, Value] = {}, max_rows: int = settings.MAX_ROWS) -> Rows:
        """Runs one statement. A parameter's name has its sign, as in :id."""
        # sqlite3 drops the sign, and would take :user and $user for one name. So the second becomes :$user.
        sql = TOKEN.sub(lambda match: f":{match[0]}" if match[0].startswith("$") else match[0], sql)
        values = {name.lstrip(":"): value for name, value in parameters.items()}
        # Foreign keys are checked only after the last row of a RETURNING.
        self.requests.write(pickle.dumps((sql, values, max_rows, "RETURNING" in tokenize(sql.upper()))))
        self.requests.flush()
        reply = pickle.load(self.replies)
        if isinstance(reply, str):
            raise ValueError(reply)
        return Rows([column.replace(":$", "$") for column in reply[0]], *reply[1:])

    def all(self, sql: str, **parameters: Value) -> list[tuple[Any, ...]]:
        return self.run(sql, parameters, 10**9).values

    def schema_version(self) -> object:
        return self.all("PRAGMA schema_version")


def parameter_names(sql: Statement) -> list[str]:
    return [token for token in tokenize(sql) if token[0] in ":$"]


def to_value(given: bool | list[Any] | dict[str, Any]) -> Value:
    return int(given) if isinstance(given, bool) else json.dumps(given, ensure_ascii=False, separators=(",", ":"))


def hide_keys(value: Value, names: Sequence[str], mark: str) -> Value:
    """SQLite never gives a whole row as one value."""
    return value


def tokenize(sql: str) -> list[str]:
    return [token for token in TOKEN.findall(sql) if token]


@contextmanager
def transaction(*, writes: bool, file: str = settings.DATABASE) -> Iterator[Connection]:
    """Commits when the block ends. An error or the time limit undoes everything."""
    if settings.DATABASE and not Path(settings.DATABASE).exists():
        raise ValueError("unable to open database file")
    command = [sys.executable, str(settings.FOLDER / "toolkit/sqlite_process.py"), file, str(settings.TOOL_SECONDS)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        connection = Connection(child.stdin, child.stdout)
        try:
            connection.run(f"PRAGMA foreign_keys = {settings.FOREIGN_KEYS}")
            connection.run(f"PRAGMA query_only = {not writes}")
            connection.run("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield connection
            connection.run("COMMIT")
        finally:
            with suppress(OSError):
                child.stdin.write(pickle.dumps(None))


@contextmanager
def code_lock() -> Iterator[None]:
    """It locks another file than the database."""
    with transaction(writes=True, file=settings.DATABASE and f"{settings.DATABASE}-lock"):
        yield
