"""Has a program's file functions act on a database's copy. src/tools/code/copy/node/file-calls.ts does so for Node."""

from __future__ import annotations

import builtins
import errno
import io
import os
import re
import sys
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

# ruff: noqa: ANN401 (the arguments are whatever the program passes)

DATABASE_NAME = re.compile(r"\.(db|sqlite)3?$", re.IGNORECASE)
SIDE_ENDING = re.compile(r"-(wal|shm|journal)$")
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
REAL_STAT = os.stat


class Function:
    """Unlike a plain function, it does not become a method where a class keeps it, as pathlib does in Python 3.10."""

    def __init__(self, real: Any, redirect: Callable[[list[Any], dict[str, Any]], None]) -> None:
        update_wrapper(self, real)
        self.real = real
        self.redirect = redirect

    def __call__(self, *given: Any, **options: Any) -> Any:
        arguments = list(given)
        self.redirect(arguments, options)
        return self.real(*arguments, **options)

    def __reduce__(self) -> str:
        return str(self.real.__name__)


class FileCalls:
    def __init__(self, ask: Callable[[str, str], dict[str, str]], databases: set[str]) -> None:
        self.ask = ask
        self.databases = databases

    def install(self) -> None:
        """shutil and pathlib are built on these."""
        for name in ("stat", "lstat", "access", "chmod", "utime"):
            replace(os, name, partial(self.in_path, "look"))
        for name in ("remove", "unlink", "truncate"):
            replace(os, name, partial(self.in_path, "change"))
        for name in ("rename", "replace"):
            replace(os, name, self.in_rename)
        replace(os, "open", partial(self.in_open, "path", "flags"))
        replace(io, "open", partial(self.in_open, "file", "mode"))
        builtins.open = io.open
        sys.addaudithook(self.refuse_real_file)

    def in_path(self, use: str, arguments: list[Any], options: dict[str, Any], name: str = "path") -> None:
        holder, key = slot(arguments, options, 0, name)
        if holder and is_from_working_folder(holder[key], options.get("dir_fd")):
            holder[key] = self.copy_for(holder[key], use) or holder[key]

    def in_open(self, path_name: str, mode_name: str, arguments: list[Any], options: dict[str, Any]) -> None:
        holder, key = slot(arguments, options, 1, mode_name)
        self.in_path("change" if holder and writes(holder[key]) else "look", arguments, options, path_name)

    def in_rename(self, arguments: list[Any], options: dict[str, Any]) -> None:
        copy = None
        for at, name in enumerate(("src", "dst")):
            holder, key = slot(arguments, options, at, name)
            if holder and is_from_working_folder(holder[key], options.get(f"{name}_dir_fd")):
                # A database is still one under its new name.
                copy = self.copy_for(holder[key], "change", is_database=bool(copy))
                holder[key] = copy or holder[key]

    def copy_for(self, location: Any, use: str, is_database: bool = False) -> str | None:
        given = os.fsdecode(location)
        name = SIDE_ENDING.sub("", given)
        try:
            path = os.path.abspath(name)
        except OSError:
            return None
        is_named = bool(DATABASE_NAME.search(name))
        if "\0" in path or not (is_database or path in self.databases or seems_database(path, is_named, use)):
            return None
        copy = self.answer(use, path)
        return copy + given[len(name) :] if copy and copy != path else None

    def answer(self, use: str, path: str) -> str | None:
        answer = self.ask(use, path)
        if "error" in answer:
            raise PermissionError(errno.EACCES, answer["error"])
        return answer.get("copy")

    def refuse_real_file(self, event: str, arguments: tuple[Any, ...]) -> None:
        """For whole folders, and for calls that went round the functions above."""
        if event == "os.rename":
            targets = [(arguments[0], arguments[2]), (arguments[1], arguments[3])]
        elif event in ("os.remove", "shutil.rmtree"):
            targets = [(arguments[0], arguments[1] if len(arguments) > 1 else None)]
        elif event == "os.truncate" or (event == "open" and writes(arguments[2])):
            targets = [(arguments[0], None)]
        else:
            return
        for location in (each for each, dir_fd in targets if is_from_working_folder(each, dir_fd)):
            if event in ("os.rename", "shutil.rmtree") and os.path.isdir(location):
                self.answer("change", os.path.abspath(os.fsdecode(location)))
            elif self.copy_for(location, "change"):
                reason = "This is the real database, and Spotter cannot give this call its copy. Use os or shutil"
                raise PermissionError(errno.EACCES, reason, location)


def replace(module: Any, name: str, redirect: Callable[[list[Any], dict[str, Any]], None]) -> None:
    real = getattr(module, name)
    function = Function(real, redirect)
    function.__module__ = module.__name__
    setattr(module, name, function)
    # shutil chooses its safer ways by these.
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        if real in able:
            able.add(function)


def slot(arguments: list[Any], options: dict[str, Any], at: int, name: str) -> tuple[Any, Any]:
    """Where an argument was given, if it was."""
    return (arguments, at) if at < len(arguments) else (options if name in options else None, name)


def is_from_working_folder(location: Any, dir_fd: int | None) -> bool:
    is_path = isinstance(location, (str, bytes, os.PathLike))
    return is_path and (dir_fd is None or dir_fd < 0 or os.path.isabs(location))


def writes(mode: Any) -> bool:
    return bool(mode & WRITE_FLAGS if isinstance(mode, int) else set(str(mode)) & set("wax+"))


def seems_database(path: str, is_named: bool, use: str) -> bool:
    """Only the host reads the file, since closing it here would drop this process's locks on it."""
    if is_named or use == "look":
        return is_named
    try:
        size = REAL_STAT(path).st_size
    except OSError:
        return False
    # A database is a whole number of pages.
    return size > 0 and size % 512 == 0 and os.path.isfile(path)
