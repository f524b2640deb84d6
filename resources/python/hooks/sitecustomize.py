"""Run at the start of a tool's or a program's Python process, by being first on PYTHONPATH.

sqlite3 and PostgreSQL's drivers open the branch's copy in place of the user's database. In a case's run the clock is
set too.
src/tools/code/copy/node-hook.ts does the same for Node.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import PathFinder

from spotter_clock import hold_python_clock
from spotter_files import is_same_file

HAS_SQLITE = importlib.util.find_spec("_sqlite3") is not None


def hook_tool() -> None:
    import spotter_tool

    if spotter_tool.HOLDS_CLOCK:
        hold_python_clock(spotter_tool.now)
    if spotter_tool.DATABASE and HAS_SQLITE:
        spotter_tool.hook_sqlite()
    if os.environ.get("SPOTTER_SERVER"):
        import spotter_postgres

        spotter_postgres.Redirect().install()


def hook_program() -> None:
    import spotter_program

    if spotter_program.NOW:
        hold_python_clock(spotter_program.now)
    spotter_program.hook_files()
    if HAS_SQLITE:
        spotter_program.hook_sqlite()
    spotter_program.hook_process()


def hook_model_calls() -> None:
    import spotter_relay

    spotter_relay.redirect_model_calls()


def run_next_sitecustomize() -> None:
    """Python runs only the first on its path."""
    others = [folder for folder in sys.path if not is_same_file(folder, os.path.dirname(__file__))]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if os.environ.get("SPOTTER_COPY"):
    hook_tool()
elif os.environ.get("SPOTTER_PROGRAM"):
    hook_program()
if os.environ.get("SPOTTER_RELAY"):
    hook_model_calls()
run_next_sitecustomize()
