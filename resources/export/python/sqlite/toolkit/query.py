"""Runs SQL that the model wrote. It can only read."""

import re
from itertools import pairwise

import db
from toolkit.checks import Call
from toolkit.held import hold_to_tables
from toolkit.hiding import HIDDEN
from toolkit.results import json_lines, within_limits
from toolkit.sql import check_rows, hide_rows

COLUMNS = """SELECT printf('"%w"', name), name FROM pragma_table_xinfo(:table, 'main') WHERE hidden <> 1"""
STORAGE = "SELECT name FROM pragma_table_list WHERE type = 'shadow' AND instr(name, :table || '_') = 1"


def run_query(call: Call, hidden: dict[str, list[str]] | None = None, tables: list[str] | None = None) -> str:
    """`hidden` lists, by table, the columns that the model must not read. With `tables`, query.json says it all."""
    sql = remove_main(call.arguments["sql"]) if hidden or tables is not None else call.arguments["sql"]
    # A read-only connection would still run ATTACH or a PRAGMA.
    verb = next((word for word in db.tokenize(sql.upper()) if word not in (";", "EXPLAIN", "QUERY", "PLAN")), "")
    if verb not in ("SELECT", "WITH", "VALUES") or (hidden and re.search(r"(?i)sqlite_(dbpage|stat[34])", sql)):
        raise ValueError("Only reading is allowed here. Use a SELECT on the tables.")
    with db.transaction(writes=False) as connection:
        call.check_authorized(connection)
        if tables is not None:
            hold_to_tables(call, connection, sql, tables)
        if hidden:
            hide_columns(connection, hidden)
        rows = hide_rows(call, connection.run(sql))
        # SQLite takes a misspelt name in double quotes for text. In backticks it is an error.
        connection.run(re.sub(r"(?i)^[\s;]*(explain\b)?", "EXPLAIN ", db.TOKEN.sub(to_backticks, sql)))
    check_rows(call, rows)
    return within_limits(json_lines(rows), rows.more, as_list=True)


def hide_columns(connection: db.Connection, hidden: dict[str, list[str]]) -> None:
    """A temporary view takes each table's name, so not even a WHERE learns what it leaves out."""

    def replace_table(table: str, query: str) -> None:
        name = '"' + table.replace('"', '""') + '"'
        connection.run(f"CREATE TEMP VIEW IF NOT EXISTS {name} AS SELECT {query} FROM main.{name}")

    connection.run("PRAGMA query_only = OFF")
    for table, secret in hidden.items():
        if columns := connection.all(COLUMNS, table=table):
            shown = [
                f"'{HIDDEN}' AS {name}" if key.lower() in map(str.lower, secret) else name for name, key in columns
            ]
            replace_table(table, ", ".join(shown))
        for (name,) in connection.all(STORAGE, table=table):
            replace_table(name, f"DISTINCT '{HIDDEN}' AS hidden")
    # The file's own views read the real tables, so each gets a temporary copy.
    for (view,) in connection.all("SELECT sql FROM main.sqlite_schema WHERE type = 'view'"):
        connection.run(remove_main(view).replace("CREATE VIEW", "CREATE TEMP VIEW", 1))
    connection.run("PRAGMA query_only = ON")


def remove_main(sql: str) -> str:
    """main.account would reach past the temporary view."""
    for name, dot in pairwise(match for match in db.TOKEN.finditer(sql) if match[1]):
        if name[0].strip("\"'`[]").lower() == "main" and dot[0] == ".":
            return remove_main(f"{sql[: name.start()]}  {sql[dot.end() :]}")
    return sql


def to_backticks(match: re.Match[str]) -> str:
    token = match[1] or " "
    return "`" + token[1:-1].replace('""', '"').replace("`", "``") + "`" if token[0] == '"' else token
