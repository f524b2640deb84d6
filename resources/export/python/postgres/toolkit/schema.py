"""Describes the tables to the model, as schema.json lists them."""

import json

import settings
from toolkit.checks import Call
from toolkit.results import within_limits

TABLES = json.loads((settings.FOLDER / "schema.json").read_text("utf-8"))


def describe_tables(call: Call) -> str:
    wanted = call.arguments.get("table")
    lines = [
        table["text"]
        for table in TABLES
        if not wanted or table["name"].lower() == wanted.lower() or table.get("sqlName") == wanted
    ]
    names = ", ".join(table["name"] for table in TABLES)
    if not TABLES:
        return "The database has no tables."
    if not lines:
        lines = [f'There is no table named "{wanted}". The tables are: {names}.']
    elif len(lines) > 1 and len("\n".join(lines).encode()) > settings.MAX_RESULT_BYTES:
        lines = [f"There are too many tables to describe at once. Call schema again with one of: {names}."]
    return within_limits(lines)
