"""Keeps columns from the model's own SQL.

A name is looked up among temporary objects first. So a temporary view can stand in for a table, and not even a WHERE
learns what it leaves out.
"""

import re
from collections.abc import Mapping
from itertools import pairwise

import db
from toolkit.hiding import HIDDEN

_COLUMNS = "SELECT name FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1"
_STORAGE = "SELECT name FROM pragma_table_list WHERE type = 'shadow' AND instr(name, ? || '_') = 1"
_VIEWS = "SELECT sql FROM main.sqlite_schema WHERE type = 'view'"


def run_without(hidden: Mapping[str, list[str]], connection: db.Connection, sql: str) -> db.Rows:
    if not hidden:
        return db.run(connection, sql, {})
    if raw := re.search(r"(?i)sqlite_(dbpage|stat[34])", sql):
        raise ValueError(f"no such table: {raw[0]}")
    connection.all("PRAGMA query_only = OFF")
    for table, secret in hidden.items():
        columns = [
            f"'{HIDDEN}' AS {quoted(name)}" if name.lower() in map(str.lower, secret) else quoted(name)
            for (name,) in connection.all(_COLUMNS, [table])
        ]
        if columns:
            connection.all(f"CREATE TEMP VIEW {quoted(table)} AS SELECT {','.join(columns)} FROM main.{quoted(table)}")
        for (name,) in connection.all(_STORAGE, [table]):
            connection.all(f"CREATE TEMP VIEW IF NOT EXISTS {quoted(name)} AS SELECT '{HIDDEN}' AS hidden")
    # The file's own views read the tables themselves, and their temporary twins read the stand-ins.
    for (view,) in connection.all(_VIEWS):
        connection.all(_without_main(view).replace("CREATE VIEW", "CREATE TEMP VIEW", 1))
    connection.all("PRAGMA query_only = ON")
    return db.run(connection, _without_main(sql), {})


def quoted(*names: str) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def _without_main(sql: str) -> str:
    """main.account would reach past the stand-in."""
    for name, dot in pairwise(match for match in db.TOKEN.finditer(sql) if match[1]):
        if name[0].strip("\"'`[]").lower() == "main" and dot[0] == ".":
            return _without_main(f"{sql[: name.start()]}  {sql[dot.end() :]}")
    return sql
