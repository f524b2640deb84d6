"""Tools that let the model read the tables and write its own queries."""

import re
from dataclasses import dataclass, field
from typing import Any

import db
from toolkit.hidden_columns import quoted, run_without
from toolkit.results import fits, json_lines, json_list, within_limits
from toolkit.sql_tool import check_list, check_rows, without_secrets
from toolkit.text import did_you_mean
from toolkit.tool import Call, Refusal, Tool

Table = dict[str, Any]

_WRITES = "This statement writes, and only reading is allowed here. Use a SELECT."
_TABLES = r"""
    SELECT name, type FROM pragma_table_list
    WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name COLLATE NOCASE"""
_COLUMNS = 'SELECT name, type, pk, "notnull" FROM pragma_table_xinfo(?) WHERE hidden <> 1'
_KEYS = """
    SELECT id, ifnull(parent.name, "table"), "from",
        ifnull("to", (SELECT name FROM pragma_table_info("table") WHERE pk = seq + 1))
    FROM pragma_foreign_key_list(?)
    LEFT JOIN sqlite_schema AS parent ON parent.type = 'table' AND parent.name = "table" COLLATE NOCASE
    ORDER BY id DESC, seq"""


class SchemaTool(Tool):
    def run(self, call: Call) -> str:
        wanted = call.given.get("table")
        everything = _read_tables()
        names = [table["name"] for table in everything]
        tables = [table for table in everything if not wanted or table["name"].lower() == wanted.lower()]
        check_list(self, list(tables))
        lines = [_describe(table) for table in tables]
        if not everything:
            lines = ["The database has no tables."]
        elif not tables:
            lines = [f'There is no table named "{wanted}".{_known_tables(str(wanted), names)}']
        elif len(tables) > 1 and not fits("\n".join(lines)):
            lines = [
                f"There are too many tables to describe at once. Call schema again with one of: {', '.join(names)}."
            ]
        return within_limits(lines)


@dataclass(kw_only=True)
class QueryTool(Tool):
    # By table, the columns whose values the model does not get.
    hidden: dict[str, list[str]] = field(default_factory=dict)

    def run(self, call: Call) -> str:
        sql = call.given["sql"]
        try:
            _require_one_query(sql)
            with db.transaction(writes=False) as connection:
                rows = without_secrets(run_without(self.hidden, connection, sql), call)
        except (db.Error, ValueError) as error:
            cause = _WRITES if "readonly database" in str(error) else call.hide(str(error))
            text = f"The query failed: {cause.removesuffix('.')}.{_hint(cause, sql)}"
            raise Refusal(within_limits([text, f"Call {self.name} again with the corrected SQL."])) from error
        check_rows(self, rows)
        return within_limits(json_lines(rows), rows.more, json_list)


def _require_one_query(sql: str) -> None:
    """A read-only connection would still run ATTACH, or a PRAGMA that makes it writable."""
    tokens = [token.upper() for token in db.tokens_of(sql)]
    amount = sum(token != ";" and before == ";" for before, token in zip([";", *tokens], tokens, strict=False))
    if amount == 0:
        raise ValueError("The SQL is empty. Write one statement.")
    if amount > 1:
        raise ValueError(f"The SQL holds {amount} statements. Give one at a time, or a list with one in each item.")
    verb = next((token for token in tokens if token not in (";", "EXPLAIN", "QUERY", "PLAN")), "")
    if verb not in ("SELECT", "WITH", "VALUES"):
        raise ValueError(_WRITES)
    for name in db.parameters_of(sql):
        raise ValueError(f"The parameter {name} has no value. Supply one, or write the value in the SQL.")


def _hint(error: str, sql: str) -> str:
    if missing := re.search(r"no such table: (?:main\.)?(.+)", error):
        return _known_tables(missing[1], [table["name"] for table in _read_tables()])
    if missing := re.search(r'no such column: "?(?:[^". ]+\.)*([^"]+)', error.split(". ")[0]):
        words = [token.strip('"`[]').lower() for token in db.tokens_of(sql)]
        used = [table for table in _read_tables() if table["name"].lower() in words]
        columns = {table["name"]: [column["name"] for column in table["columns"]] for table in used}
        known = "".join(f" {table} has: {', '.join(names)}." for table, names in columns.items())
        return did_you_mean(missing[1], [name for names in columns.values() for name in names]) + known
    return ""


def _known_tables(wanted: str, names: list[str]) -> str:
    known = f"The tables are: {', '.join(names)}." if names else "The database has no tables."
    return f"{did_you_mean(wanted, names)} {known}"


def _read_tables() -> list[Table]:
    with db.transaction(writes=False) as connection:
        return [_read_table(connection, name, kind) for name, kind in connection.all(_TABLES)]


def _read_table(connection: db.Connection, name: str, kind: str) -> Table:
    try:
        columns = connection.all(_COLUMNS, [name])
    except db.Error:
        columns = []  # A broken view must not hide the other tables.
    keys: dict[int, Table] = {}
    for number, parent, column, reference in connection.all(_KEYS, [name]):
        key = keys.setdefault(number, {"columns": [], "table": parent, "references": []})
        key["columns"].append(column)
        key["references"] += [reference] if reference else []
    return {
        "name": name,
        "kind": kind,
        "columns": [{"name": c[0], "type": c[1], "primaryKey": bool(c[2]), "notNull": bool(c[3])} for c in columns],
        "foreignKeys": list(keys.values()),
    }


def _describe(table: Table) -> str:
    parts = [
        " ".join(filter(None, [quoted(column["name"]), column["type"], column["notNull"] and "NOT NULL"]))
        for column in table["columns"]
    ]
    if primary := quoted(*(column["name"] for column in table["columns"] if column["primaryKey"])):
        parts.append(f"PRIMARY KEY ({primary})")
    parts += [
        f"FOREIGN KEY ({quoted(*key['columns'])}) REFERENCES {quoted(key['table'])} ({quoted(*key['references'])})"
        for key in table["foreignKeys"]
    ]
    return f"{'VIEW' if table['kind'] == 'view' else 'TABLE'} {quoted(table['name'])} ({', '.join(parts)})"
