"""The file that a SQLite location stands for."""

from __future__ import annotations

import os
import re
import time
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

if TYPE_CHECKING:
    Location = str | bytes | os.PathLike[str]


def path_of(location: Location) -> str:
    name = os.fsdecode(location)
    if not name.startswith("file:"):
        return name
    path = unquote(urlsplit(name).path)
    return re.sub(r"^/(?=[A-Za-z]:)", "", path) if os.name == "nt" else path


def query_of(location: Location) -> str:
    name = os.fsdecode(location)
    return urlsplit(name).query if name.startswith("file:") else ""


def is_same_file(location: Location, file: str) -> bool:
    path = path_of(location)
    try:
        return os.path.samefile(path, file)
    except (OSError, ValueError):
        return os.path.realpath(path) == os.path.realpath(file)


def wait_for_file(path: str) -> None:
    while not os.path.exists(path):
        time.sleep(0.005)
