"""In a tool's process: sqlite3 opens the branch's copy in place of the user's database, and records its SQL."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spotter_files import is_same_file, wait_for_file

if TYPE_CHECKING:
    from spotter_files import Location

DATABASE = os.environ.get("SPOTTER_PROTECTS", "")
COPY = os.environ.get("SPOTTER_COPY", "")
HOLDS_CLOCK = os.environ.get("SPOTTER_HOLDS_CLOCK", "")


def append_trace(line: str) -> None:
    with open(f"{COPY}.trace", "a", encoding="utf-8") as trace:
        trace.write(f"{line}\n")


def now() -> str:
    return Path(f"{COPY}.now").read_text(encoding="utf-8")


def make_tracer() -> Callable[[str], None]:
    last = ""

    def trace(sql: str) -> None:
        nonlocal last
        # SQLite reports a write again for each trigger that it fires.
        if sql != last or sql.lstrip()[:6].upper() == "SELECT":
            append_trace(json.dumps({"sql": sql, "parameters": []}))
        last = sql

    return trace


def copy_for(location: Location) -> str | None:
    if not (is_same_file(location, DATABASE) or is_same_file(location, COPY)):
        return None
    # The host writes the copy when the trace file appears.
    append_trace("")
    wait_for_file(COPY)
    return COPY


def hook_sqlite() -> None:
    from spotter_sqlite import Redirect

    def refuse_real_file(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "sqlite3.connect" and DATABASE != COPY and is_same_file(arguments[0], DATABASE):
            raise RuntimeError(f"{DATABASE} is the real database. sqlite3.connect() gives the branch's copy of it")

    Redirect(copy_for, now if HOLDS_CLOCK else None).replace_connect(make_tracer)
    sys.addaudithook(refuse_real_file)
