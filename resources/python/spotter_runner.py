"""Runs one file's tools for Spotter.

SPOTTER_COPY holds the path of the branch's copy, if there is one.
The only argument, if any, is the name in databaseEnv.
Requests and replies are lines of JSON, each after a record separator.
Their shapes are in src/base/workers/protocol.ts and src/tools/code/runner-api.ts.
"""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

# Nothing may be written beside these files, or beside the user's.
sys.dont_write_bytecode = True

from spotter_copy import BranchCopy  # noqa: E402
from spotter_sources import explain_failure, import_file, loaded_files  # noqa: E402
from spotter_tools import ToolModule  # noqa: E402

RECORD_SEPARATOR = b"\x1e"
FRAMEWORKS = {b"strands": "strands.tools.decorator", b"langchain": "langchain_core.tools"}


def reserve_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Keeps standard input and output for ourselves: the user's code reads nothing, and prints to the log."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, replies


def import_framework(file: str) -> None:
    """Some installers compile nothing, and without its cache a framework takes seconds to import."""
    source = Path(file).read_bytes()
    sys.dont_write_bytecode = bool(sys.flags.dont_write_bytecode)
    for word, module in FRAMEWORKS.items():
        if re.search(rb"(?m)^\s*(from|import) +" + word, source):
            # If the file does need it, its own import says that it is missing.
            with suppress(ImportError):
                importlib.import_module(module)
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"


class Server:
    tools: ToolModule

    def __init__(self, copy: BranchCopy | None) -> None:
        self.copy = copy

    def reply_to(self, message: dict[str, Any]) -> dict[str, object]:
        if message["name"] == "load":
            return self.load(message["argument"])
        if message["name"] == "call":
            return {"value": self.call(message["argument"])}
        return {"value": self.copy is None or self.copy.is_free()}

    def load(self, file: str) -> dict[str, object]:
        try:
            import_framework(file)
            if self.copy:
                self.copy.begin_import()
            self.tools = ToolModule(import_file(file), file)
            if self.copy:
                self.copy.end_import()
            return {"value": {"tools": self.tools.describe(), "files": loaded_files}}
        except Exception as error:
            return {"error": explain_failure(error, file), "forUser": True}

    def call(self, request: dict[str, Any]) -> dict[str, object]:
        result = self.tools.call(request["name"], request["input"], request["context"])
        return {**result, "mustEnd": self.copy is not None and not self.copy.end_transactions(), "files": loaded_files}


def serve(copy: str | None, variable: str | None) -> None:
    requests, replies = reserve_stdio()
    server = Server(BranchCopy(copy, variable) if copy else None)
    for line in requests:
        message = json.loads(line.lstrip(RECORD_SEPARATOR))
        if "name" not in message:
            # The user's language, which this runner does not use.
            continue
        reply = server.reply_to(message)
        text = json.dumps(reply, ensure_ascii=False, allow_nan=False, default=str)
        # A lone surrogate comes out as the escape that JSON has for it.
        replies.write(RECORD_SEPARATOR + text.encode("utf-8", "backslashreplace") + b"\n")
        replies.flush()


def main() -> None:
    status = 0
    try:
        serve(os.environ.get("SPOTTER_COPY"), sys.argv.pop(1) if len(sys.argv) > 1 else None)
    except BaseException as error:
        traceback.print_exc()
        status = error.code if isinstance(error, SystemExit) and isinstance(error.code, int) else 1
    # An ordinary exit would wait for the user's threads.
    os._exit(status)


if __name__ == "__main__":
    main()
