"""In a launched program's process. It reaches the host through files, since a hook must block."""

from __future__ import annotations

import builtins
import json
import os
import re
import sys
from contextlib import suppress
from functools import wraps
from types import ModuleType, TracebackType
from typing import TYPE_CHECKING

from spotter_file_calls import FileCalls
from spotter_files import path_of, query_of, wait_for_file
from spotter_imports import after_import
from spotter_postgres import Redirect as PostgresRedirect
from spotter_servers import report_servers

if TYPE_CHECKING:
    from spotter_files import Location

FOLDER = os.environ["SPOTTER_PROGRAM"]
NODE_HOOKS = os.environ.get("SPOTTER_NODE_HOOKS", "")
NOW = os.environ.get("SPOTTER_NOW", "")
SERVER = os.environ.get("SPOTTER_SERVER", "")
ANSWERS: dict[tuple[str, str], dict[str, str]] = {}
DATABASES: set[str] = set()


def now() -> str:
    return NOW


def report(**message: str | int) -> None:
    with open(os.path.join(FOLDER, "reports"), "ab", buffering=0) as reports:
        reports.write(f"{json.dumps(message)}\n".encode())


def ask_for_copy(use: str, path: str) -> dict[str, str]:
    if (use, path) in ANSWERS:
        return ANSWERS[use, path]
    # Asking writes a file there.
    if os.path.dirname(path) == FOLDER:
        return {}
    name = os.urandom(16).hex()
    report(kind=use, id=name, path=path, pid=os.getpid())
    file = os.path.join(FOLDER, f"{name}.answer")
    wait_for_file(file)
    with open(file, encoding="utf-8") as text:
        answer: dict[str, str] = json.load(text)
    if not answer.get("mayChange"):
        ANSWERS[use, path] = answer
    if "copy" in answer:
        DATABASES.add(path)
        ANSWERS[use, answer["copy"]] = answer
    return answer


def hook_files() -> None:
    FileCalls(ask_for_copy, DATABASES).install()


def hook_sqlite() -> None:
    import sqlite3

    from spotter_sqlite import Redirect

    def copy_for(location: Location) -> str | None:
        path = path_of(location)
        if path in ("", ":memory:") or re.search(r"(^|&)(mode=memory|vfs=memdb)", query_of(location)):
            return None
        answer = ask_for_copy("open", os.path.abspath(path))
        if "error" in answer:
            raise sqlite3.OperationalError(answer["error"])
        return answer.get("copy")

    Redirect(copy_for, now if NOW else None).replace_classes()


def hook_process() -> None:
    report(kind="loaded")
    report_servers(report_server)
    PostgresRedirect(report_server).install()
    after_import("subprocess", carry_hooks_to_children)
    report_lines()
    if has_input_from_spotter():
        exit_quietly_at_end_of_input()


def report_server(name: str) -> None:
    report(kind="server", name=name)


def report_lines() -> None:
    """A rerun gives the program the same lines again."""
    read = builtins.input

    @wraps(read)
    def read_and_report(prompt: object = "", /) -> str:
        line = read(prompt)
        report(kind="line", text=line)
        return line

    builtins.input = read_and_report
    if sys.stdin is None:
        return
    read_all = sys.stdin.read

    def read_all_and_report(size: int | None = -1, /) -> str:
        text: str = read_all(-1 if size is None else size)
        if text and (size is None or size < 0):
            report(kind="line", text=text)
        return text

    sys.stdin.read = read_all_and_report  # type: ignore[method-assign]


def carry_hooks_to_children(subprocess: ModuleType) -> None:
    """A child that is given an environment of its own, as an MCP server is, would otherwise reach the real database."""
    start = subprocess.Popen.__init__

    @wraps(start)
    def start_with_hooks(*arguments: object, env: dict[str, str] | None = None, **options: object) -> None:
        if env is not None:
            options["env"] = with_hooks({os.fsdecode(name): os.fsdecode(value) for name, value in env.items()})
        start(*arguments, **options)

    subprocess.Popen.__init__ = start_with_hooks


def with_hooks(variables: dict[str, str]) -> dict[str, str]:
    for name, first, separator in (("NODE_OPTIONS", NODE_HOOKS, " "), ("PYTHONPATH", FOLDER, os.pathsep)):
        given = variables.get(name, "")
        variables[name] = given if given.startswith(first) else separator.join(filter(None, (first, given)))
    run = {name: value for name, value in (("SPOTTER_NOW", NOW), ("SPOTTER_SERVER", SERVER)) if value}
    return {**variables, "SPOTTER_PROGRAM": FOLDER, "SPOTTER_NODE_HOOKS": NODE_HOOKS, **run}


def has_input_from_spotter() -> bool:
    """The first Python notes which pipe that is, so that a child with another input fails as it would."""
    with suppress(OSError):
        pipe = str(os.fstat(0).st_ino)
        if os.environ.get("SPOTTER_ENDS_INPUT") == "yes":
            os.environ["SPOTTER_ENDS_INPUT"] = pipe
        return os.environ.get("SPOTTER_ENDS_INPUT") == pipe
    return False


def exit_quietly_at_end_of_input() -> None:
    show = sys.excepthook

    def on_uncaught(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        # The words of input(). Pickles and archives raise the same class.
        if kind is EOFError and str(error) == "EOF when reading a line":
            sys.exit(0)
        show(kind, error, traceback)

    sys.excepthook = on_uncaught
