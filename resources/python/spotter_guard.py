"""Keeps tools from opening the user's real database, which only an apply may change."""

import os
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname


def protect(database: str) -> None:
    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "sqlite3.connect" and is_same_file(os.fsdecode(arguments[0]), database):
            raise RuntimeError(
                f"{database} is the real database, and tools work on the branch's copy. "
                "Set databaseEnv in the agent file to the variable from which this code reads its path"
            )

    sys.addaudithook(audit)


def is_same_file(name: str, database: str) -> bool:
    path = url2pathname(urlsplit(name).path) if name.startswith("file:") else name
    with suppress(OSError, ValueError):
        return os.path.samefile(path, database)
    return os.path.realpath(path) == os.path.realpath(database)
