"""Run at the start of a tool's Python process, by being first on PYTHONPATH.

sqlite3 opens the branch's copy in place of the user's database, and records the SQL that it runs there.
In a case's run it sets the clock too. src/tools/code/copy/node-hook.ts does the same for Node.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys
import time
from collections.abc import Callable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from spotter_clock import hold_python_clock, hold_sql_clock

DATABASE = os.environ.get("SPOTTER_PROTECTS", "")
COPY = os.environ.get("SPOTTER_COPY", "")
HOLDS_CLOCK = os.environ.get("SPOTTER_HOLDS_CLOCK", "")


def is_same_file(location: str | os.PathLike[str], file: str) -> bool:
    name = os.fsdecode(location)
    path = unquote(urlsplit(name).path) if name.startswith("file:") else name
    try:
        return os.path.samefile(path, file)
    except (OSError, ValueError):
        return os.path.realpath(path) == os.path.realpath(file)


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


def redirect_sqlite() -> None:
    import sqlite3.dbapi2

    real_connect: Callable[..., sqlite3.Connection] = sqlite3.connect

    def connect(database: str | os.PathLike[str], *arguments: object, **options: object) -> sqlite3.Connection:
        if not (is_same_file(database, DATABASE) or is_same_file(database, COPY)):
            return real_connect(database, *arguments, **options)
        # The host writes the copy when the trace file appears.
        append_trace("")
        while not os.path.exists(COPY):
            time.sleep(0.005)
        name = os.fsdecode(database)
        location = f"{Path(COPY).as_uri()}?{urlsplit(name).query}" if name.startswith("file:") else COPY
        connection = real_connect(location, *arguments, **options)
        if HOLDS_CLOCK:
            hold_sql_clock(connection, real_connect, now)
        connection.set_trace_callback(make_tracer())
        return connection

    def refuse_real_file(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "sqlite3.connect" and DATABASE != COPY and is_same_file(arguments[0], DATABASE):
            raise RuntimeError(f"{DATABASE} is the real database. sqlite3.connect() gives the branch's copy of it")

    for module in (sqlite3, sqlite3.dbapi2):
        vars(module)["connect"] = connect
    sys.addaudithook(refuse_real_file)


def run_next_sitecustomize() -> None:
    """Python runs only the first on its path."""
    others = [folder for folder in sys.path if not is_same_file(folder, os.path.dirname(__file__))]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if HOLDS_CLOCK:
    hold_python_clock(now)
if DATABASE and COPY and importlib.util.find_spec("_sqlite3"):
    redirect_sqlite()
run_next_sitecustomize()
