"""Describes the tables to the model."""

import json
from contextlib import suppress

import db
import settings
from toolkit.checks import Call
from toolkit.results import within_limits

TABLES = (settings.FOLDER / "toolkit/tables.sql").read_text()
PARTS = (settings.FOLDER / "toolkit/describe.sql").read_text()


def describe_tables(call: Call, tables: list[str] | None = None) -> str:
    """With `tables`, the model learns of no others."""
    listed = None if tables is None else json.dumps(tables)
    wanted = call.arguments.get("table")
    lines = []
    with db.transaction(writes=False) as connection:
        call.check_authorized(connection)
        found = {name: texts for name, *texts in connection.all(TABLES) if tables is None or name in tables}
        for name in [name for name in found if not wanted or name.lower() == wanted.lower()]:
            parts = []
            with suppress(ValueError):  # A broken view must not hide the other tables.
                parts = [part for (part,) in connection.all(PARTS, table=name, listed=listed)]
            heading, note = found[name]
            lines.append(f"{heading} ({', '.join(parts)}){note}")
    names = ", ".join(found)
    if not lines:
        lines = [
            f'There is no table named "{wanted}". The tables are: {names}.' if found else "The database has no tables."
        ]
    elif len(lines) > 1 and len("\n".join(lines).encode()) > settings.MAX_RESULT_BYTES:
        lines = [f"There are too many tables to describe at once. Call schema again with one of: {names}."]
    return within_limits(lines)
