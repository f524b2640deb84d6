"""Runs a tool's own SQL."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import db
from toolkit.checks import Call
from toolkit.hiding import HIDDEN, hide
from toolkit.results import FIELD, json_lines, to_text, within_limits


def run_sql(
    call: Call,
    sql: list[db.Statement],
    writes: bool = False,
    result: str | None = None,
    empty: dict[str, Any] | None = None,
    reals: Sequence[str] = (),
    hidden: Sequence[str] = (),
) -> str:
    """One transaction. `result` is filled once for each row, and `empty` when no row was found or changed."""
    with db.transaction(writes=writes) as connection:
        call.check_authorized(connection)
        schema_before = connection.schema_version()
        results = [call.run(connection, statement, reals) for statement in sql]
        rows = hide_rows(call, next((each for each in reversed(results) if each.columns), db.Rows()), hidden)
        rows.changed = sum(each.changed for each in results)
        check_rows(call, rows)
        if not (rows.values or rows.changed) and connection.schema_version() == schema_before:
            if not empty:
                return "0 rows changed." if writes else "[]" if result is None else "No rows found."
            hints = hide_rows(call, call.run(connection, empty["sql"], reals), hidden) if "sql" in empty else db.Rows()
            return within_limits(call.fill(empty["result"], hints), hints.more)
    needs_row = any((escaped or name) in rows.columns for escaped, name in FIELD.findall(result or ""))
    if result is not None and (rows.values or not needs_row):
        return within_limits(call.fill(result, rows), rows.more)
    if rows.values:
        return within_limits(json_lines(rows), rows.more, as_list=True)
    return f"{rows.changed:,} row{'' if rows.changed == 1 else 's'} changed."


def hide_rows(call: Call, rows: db.Rows, columns: Sequence[str] = ()) -> db.Rows:
    def shown(column: str, value: db.Value) -> db.Value:
        value = db.hide_keys(value, columns, HIDDEN)
        text = HIDDEN if column in columns else hide(to_text(value), call.context)
        return value if text == to_text(value) else text

    return replace(rows, values=[tuple(map(shown, rows.columns, row)) for row in rows.values])


def check_rows(call: Call, rows: db.Rows) -> None:
    """An output schema for an object describes one row, and any other the whole list."""
    if call.output:
        items = [json.loads(line) for line in json_lines(rows)]
        values = items if call.output.get("type") == "object" else [items]
        for value in values if rows.columns else [{"changed": rows.changed}]:
            call.check_output(value)
