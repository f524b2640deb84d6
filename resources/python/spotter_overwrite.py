"""Replaces one database's pages with another's, under its open connections. For a Node that has no SQLite."""

import sqlite3
import sys
from contextlib import closing

BUSY, LOCKED = 5, 6


def give_up_if_locked(status: int, _remaining: int, _total: int) -> None:
    # Left alone, the backup would try again for ever.
    if status in (BUSY, LOCKED):
        print("locked")
        sys.exit()


def overwrite(source_path: str, target_path: str, wait_ms: str) -> None:
    source, target = sqlite3.connect(source_path), sqlite3.connect(target_path, timeout=int(wait_ms) / 1000)
    with closing(source), closing(target):
        source.backup(target, progress=give_up_if_locked)


if __name__ == "__main__":
    overwrite(*sys.argv[1:])
