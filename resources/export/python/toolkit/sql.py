"""Runs a tool's own SQL."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import db
from toolkit.checks import Call
from toolkit.hiding import HIDDEN, hide
from toolkit.results import FIELD, json_lines, to_text, within_limits


class Stopped(Exception):
    """Leaves the transaction, and so rolls it back. Its text is the call's result."""


def run_sql(
    call: Call,
    sql: list[db.Statement],
    or_else: Sequence[str | None] = (),
    rows_from: int | None = None,
    writes: bool = False,
    result: str | None = None,
    empty: dict[str, Any] | None = None,
    reals: Sequence[str] = (),
    hidden: Sequence[str] = (),
) -> str:
    """One transaction. `result` is filled once for each row, and `empty` when no row was found or changed.

    A statement with a text at its place in `or_else` must find or change a row, or else that text is the result.
    The rows are those of the statement at `rows_from` (-1 for none), or of the last one that has columns.
    """
    try:
        with db.transaction(writes=writes) as connection:
            call.check_authorized(connection)
            schema_before = connection.schema_version()
            rows = db.Rows()
            for at, (statement, otherwise) in enumerate(zip_longest(sql, or_else)):
                found = call.run(connection, statement, reals)
                if otherwise and not (found.values or found.changed):
                    raise Stopped(*call.fill(otherwise, db.Rows()))
                is_source = found.columns and rows_from in (None, at)
                rows = replace(found if is_source else rows, changed=rows.changed + found.changed)
            rows = hide_rows(call, rows, [*hidden, *call.take(rows)])
            check_rows(call, rows)
            if not (rows.values or rows.changed) and connection.schema_version() == schema_before:
                if not empty:
                    return "0 rows changed." if writes else "[]" if result is None else "No rows found."
                hints = call.run(connection, empty["sql"], reals) if "sql" in empty else db.Rows()
                return within_limits(call.fill(empty["result"], hide_rows(call, hints, hidden)), hints.more)
    except Stopped as stop:
        return within_limits([str(stop)])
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
