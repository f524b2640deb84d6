"""The child process of db.py. It holds one connection, and answers each pickled request with a pickled reply."""

import pickle
import sys
import time
from contextlib import closing
from typing import Any

import pysqlite3  # type: ignore[import-untyped, import-not-found, unused-ignore]


def run(connection: Any, sql: str, values: object, max_rows: int, must_finish: bool) -> object:
    before = connection.total_changes
    with closing(connection.execute(sql, values)) as cursor:
        columns = [column[0] for column in cursor.description or []]
        rows = cursor.fetchall() if must_finish else cursor.fetchmany(max_rows + 1)
    written = connection.total_changes - before
    # SQLite counts no change to a view, so what its triggers wrote stands in.
    changed = written and (connection.execute("SELECT changes()").fetchone()[0] or written)
    return columns, rows[:max_rows], len(rows) > max_rows, changed


def serve(file: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    with closing(pysqlite3.connect(file or ":memory:", isolation_level=None, timeout=seconds)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
        while request := pickle.load(sys.stdin.buffer):
            try:
                reply = run(connection, *request)
            except Exception as error:
                reply = str(error)
            pickle.dump(reply, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve(sys.argv[1], float(sys.argv[2]))
