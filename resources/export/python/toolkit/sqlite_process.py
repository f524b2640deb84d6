"""The child process of db.py. It holds one connection, and answers each pickled request with a pickled reply."""

import pickle
import sys
import time
from contextlib import closing
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import sqlite3
else:
    # The same module with a recent SQLite. The one that comes with Python may be too old for the tools' SQL.
    try:
        import pysqlite3 as sqlite3
    except ImportError:
        import sqlite3


def serve(address: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    connection = None
    while request := pickle.load(sys.stdin.buffer):
        reply: object
        try:
            if connection is None:
                connection = sqlite3.connect(address, uri=True, isolation_level=None, timeout=seconds)
                connection.text_factory = _text
                connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
            with closing(connection.execute(request["sql"], request["values"])) as cursor:
                reply = _read(cursor, request)
        except Exception as error:
            reply = str(error)
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    if connection:
        connection.close()


def _read(cursor: sqlite3.Cursor, request: dict[str, Any]) -> tuple[list[str], list[object], bool]:
    columns = [column[0] for column in cursor.description or []]
    max_rows, max_size = request["limits"]
    rows: list[object] = []
    size, more = 0, False
    for row in cursor:
        more = len(rows) >= max_rows or size > max_size
        if not more:
            rows.append(row)
            size += len(repr(row))
        elif not request["must_finish"]:
            break
    return columns, rows, more


def _text(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


if __name__ == "__main__":
    serve(sys.argv[1], float(sys.argv[2]))
