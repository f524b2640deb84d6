"""Holds the model's SQL to some tables and rows. A temporary stand-in from query.json takes each table's name."""

import json
import re

import db
import settings
from toolkit.checks import Call

JSON_TABLES = ["json_each", "json_tree", "jsonb_each", "jsonb_tree"]
OBJECTS = "SELECT name, tbl_name, rootpage, type FROM main.sqlite_schema WHERE type <> 'trigger'"


def hold_to_tables(call: Call, connection: db.Connection, sql: str, tables: list[str]) -> None:
    rules = json.loads((settings.FOLDER / "query.json").read_text("utf-8"))
    tokens = db.tokenize(sql)
    if any(token[0] in ":@$?#" for token in tokens):
        raise ValueError("A parameter is not allowed here. Write the value in the SQL.")
    words = set(map(name_of, tokens))
    used = [each for each in rules["standIns"] if each["name"].lower() in words]
    connection.run("PRAGMA query_only = OFF")
    connection.run("SAVEPOINT trial")
    for each in used:
        connection.run(each["empty"])
    if not reads_only_listed(connection, sql, words, rules["whole"], [each["name"] for each in used]):
        raise ValueError(f"The query uses a table that is not available. The tables are: {', '.join(tables)}.")
    connection.run("ROLLBACK TO trial")
    if "context" in rules:
        call.run(connection, rules["context"])
    # Only a query that can neither fail nor stall on a row may be merged with the rule, and use any index.
    shape = " ".join("'" if t[0] == "'" else re.sub(r"\W", "_", t) if t[0] in '"`[' else t for t in tokens)
    way = "plain" if re.match(rules["pattern"], shape, re.IGNORECASE | re.ASCII) else "fenced"
    for each in used:
        is_copied = way not in each or ("fill" in each and words & {"rowid", "oid", "_rowid_"})
        for statement in [each["empty"], each["fill"]] if is_copied else [each[way]]:
            connection.run(statement)
    # This has FTS write out its index while it still may.
    connection.run("SAVEPOINT filled")
    connection.run("PRAGMA query_only = ON")


def reads_only_listed(connection: db.Connection, sql: str, words: set[str], whole: list[str], used: list[str]) -> bool:
    """With every stand-in empty, whatever else the bytecode opens is what the statement itself has named."""
    objects = connection.all(OBJECTS)
    for name, _, _, kind in objects:
        if kind != "index" and name.lower() in words and name not in whole and not name.startswith("sqlite_"):
            connection.run(f'CREATE TEMP VIEW IF NOT EXISTS {quote(name)} AS SELECT * FROM "spotter unlisted"')
    try:
        program = connection.all(f"EXPLAIN {sql.lstrip('; ')}")
    except ValueError as error:
        if "no such table" in str(error):
            return False
        raise
    pages = [page for _, table, page, _ in objects if table in whole]
    listed = [name for name in [*whole, *JSON_TABLES, *used] if name.lower() in words]
    # Bytecode knows a virtual table only by its address, which a query of that table shows too.
    addresses = [step[5] for name in listed for step in connection.all(f"EXPLAIN SELECT * FROM {quote(name)}")]
    return all(
        address in addresses if opcode == "VOpen" else page != 1 if database else page in pages
        for _, opcode, _, page, database, address, *_ in program
        if opcode in ("VOpen", "OpenRead", "ReopenIdx")
    )


def name_of(token: str) -> str:
    mark = token[0]
    return (token[1:-1] if mark == "[" else token[1:-1].replace(mark * 2, mark) if mark in "\"'`" else token).lower()


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
