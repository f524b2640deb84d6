"""A tool that runs fixed SQL."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import db
from toolkit.authorize import authorize
from toolkit.hiding import HIDDEN
from toolkit.results import fill, json_lines, json_list, uses_columns, within_limits
from toolkit.text import count, value_text
from toolkit.tool import Call, Tool


@dataclass(kw_only=True)
class Empty:
    """What to say when no row was found or changed."""

    result: str
    sql: str | None = None


@dataclass(kw_only=True)
class SqlTool(Tool):
    """`authorize` and the statements run as one transaction. `result` is filled once for each row; without it, the rows go as JSON."""

    sql: list[str]
    writes: bool = False
    result: str | None = None
    empty: Empty | None = None
    # The arguments that it divides: SQLite would drop the fraction between two integers.
    reals: Sequence[str] = ()
    # The columns whose values the model does not get.
    hidden: Sequence[str] = ()

    def statements(self) -> list[str]:
        return [*super().statements(), *self.sql, (self.empty and self.empty.sql) or ""]

    def run(self, call: Call) -> str:
        with db.transaction(writes=self.writes) as connection:
            authorize(call, connection)
            schema_before = db.number(connection, "PRAGMA schema_version")
            results = [self._rows(connection, sql, call) for sql in self.sql]
            rows = next((each for each in reversed(results) if each.columns), db.Rows())
            rows.changed = sum(each.changed for each in results)
            if rows.values or rows.changed or db.number(connection, "PRAGMA schema_version") != schema_before:
                text = self._text(rows, call)
            elif self.empty:
                sql = self.empty.sql
                hints = self._rows(connection, sql, call) if sql else db.Rows()
                text = within_limits(fill(self.empty.result, hints, call.argument), hints.more)
            else:
                text = "0 rows changed." if self.writes else "[]" if self.result is None else "No rows found."
            check_rows(self, rows)
            return text

    def _rows(self, connection: db.Connection, sql: str, call: Call) -> db.Rows:
        return without_secrets(db.run(connection, sql, call.bind(sql, self.reals)), call, self.hidden)

    def _text(self, rows: db.Rows, call: Call) -> str:
        if self.result is not None and (rows.values or not uses_columns(self.result, rows)):
            return within_limits(fill(self.result, rows, call.argument), rows.more)
        if rows.values:
            return within_limits(json_lines(rows), rows.more, json_list)
        return f"{count(rows.changed, 'row')} changed."


def without_secrets(rows: db.Rows, call: Call, hidden: Sequence[str] = ()) -> db.Rows:
    def shown(column: str, value: db.Value) -> db.Value:
        text = HIDDEN if column in hidden else call.hide(value_text(value))
        return value if text == value_text(value) else text

    return replace(rows, values=[tuple(map(shown, rows.columns, row)) for row in rows.values])


def check_rows(tool: Tool, rows: db.Rows) -> None:
    if rows.columns:
        check_list(tool, json.loads(json_list(json_lines(rows))))
    else:
        tool.check_output({"changed": rows.changed})


def check_list(tool: Tool, items: list[object]) -> None:
    """A schema for an object describes one item, and any other the whole list."""
    tool.check_output(*(items if tool.output and tool.output.get("type") == "object" else [items]))
