"""Has sqlite3 open a copy in place of a file."""

from __future__ import annotations

import re
import sqlite3
import sqlite3.dbapi2
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spotter_clock import hold_sql_clock
from spotter_files import query_of

if TYPE_CHECKING:
    from spotter_files import Location

REAL_CONNECT: Callable[..., sqlite3.Connection] = sqlite3.connect
# Comments and quoted text come first, so that the word counts only as SQL.
ATTACH_OR_QUOTED = re.compile(
    r"""--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|(\battach\s+(?:database\s+)?)(?:'((?:[^']|'')*)'|"([^"]*)")(?=\s*as\b)""",
    re.IGNORECASE | re.DOTALL,
)
ATTACHES_VALUE = re.compile(r"\s*attach\s+(?:database\s+)?(?:\?|[:@$](\w+))", re.IGNORECASE)


class Redirect:
    def __init__(self, copy_for: Callable[[Location], str | None], now: Callable[[], str] | None) -> None:
        self.copy_for = copy_for
        self.now = now

    def location_for(self, location: Location) -> str | None:
        copy, query = self.copy_for(location), query_of(location)
        return f"{Path(copy).as_uri()}?{query}" if copy and query else copy

    def replace_connect(self, make_tracer: Callable[[], Callable[[str], None]]) -> None:
        """For a tool, whose SQL is traced."""

        def connect(database: Location, *arguments: object, **options: object) -> sqlite3.Connection:
            instead = self.location_for(database)
            connection = REAL_CONNECT(instead or database, *arguments, **options)
            if instead:
                self.hold_clock(connection)
                connection.set_trace_callback(make_tracer())
            return connection

        publish(connect=connect)

    def replace_classes(self) -> None:
        """For a program. It also catches `Connection(path)`, subclasses and ATTACH."""
        redirect = self

        class Cursor(sqlite3.Cursor):
            def execute(self, sql: str, parameters: Any = (), /) -> Cursor:  # noqa: ANN401
                return super().execute(*redirect.in_attach(sql, parameters))

            def executescript(self, script: str, /) -> sqlite3.Cursor:
                return super().executescript(redirect.in_attach(script, ())[0])

        class Connection(sqlite3.Connection):
            def __init__(self, database: Location, *arguments: Any, **options: Any) -> None:  # noqa: ANN401
                instead = redirect.location_for(database)
                super().__init__(instead or database, *arguments, **options)
                if instead:
                    redirect.hold_clock(self)

            def cursor(self, factory: Any = Cursor) -> Any:  # noqa: ANN401
                return super().cursor(factory)

            def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:  # noqa: ANN401
                return super().cursor(Cursor).execute(sql, parameters)

            def executemany(self, sql: str, parameters: Any, /) -> sqlite3.Cursor:  # noqa: ANN401
                return super().cursor(Cursor).executemany(sql, parameters)

            def executescript(self, script: str, /) -> sqlite3.Cursor:
                return super().cursor(Cursor).executescript(script)

        def connect(database: Location, *arguments: object, **options: object) -> sqlite3.Connection:
            # The factory is the fifth of these. One of the program's own need not be a subclass of ours.
            if len(arguments) < 5:
                options.setdefault("factory", Connection)
            return REAL_CONNECT(self.location_for(database) or database, *arguments, **options)

        for kind in (Cursor, Connection):
            kind.__module__, kind.__qualname__ = "sqlite3", kind.__name__
        publish(connect=connect, Connection=Connection, Cursor=Cursor)

    def hold_clock(self, connection: sqlite3.Connection) -> None:
        if self.now:
            hold_sql_clock(connection, REAL_CONNECT, self.now)

    def in_attach(self, sql: str, values: Any) -> tuple[str, Any]:  # noqa: ANN401
        """ATTACH opens a file behind the driver's back, so its file name is replaced in the SQL or the values."""
        if not isinstance(sql, str) or "attach" not in sql.lower():
            return sql, values
        bound = ATTACHES_VALUE.match(sql)
        if not (bound and values):
            return ATTACH_OR_QUOTED.sub(self.in_literal, sql), values
        key, values = (bound[1], dict(values)) if isinstance(values, Mapping) else (0, list(values))
        if isinstance(values[key], str):
            values[key] = self.location_for(values[key]) or values[key]
        return sql, values

    def in_literal(self, match: re.Match[str]) -> str:
        keywords, text, quoted_name = match.groups()
        instead = keywords and self.location_for(quoted_name if text is None else text.replace("''", "'"))
        return "{}'{}'".format(keywords, instead.replace("'", "''")) if instead else match[0]


def publish(**replacements: object) -> None:
    # SQLAlchemy uses the second.
    for module in (sqlite3, sqlite3.dbapi2):
        vars(module).update(replacements)
