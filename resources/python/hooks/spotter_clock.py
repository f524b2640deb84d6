"""In a case's run, has Python and its SQLite connections take the case's `now` for the time."""

from __future__ import annotations

import datetime
import gc
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import sqlite3

    SqlValue = str | bytes | int | float | None

# Each function, and how many arguments come before its time.
DATE_FUNCTIONS = {"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "timediff": 0, "strftime": 1}
KEYWORDS = {"current_date": "date", "current_time": "time", "current_timestamp": "datetime"}


def hold_python_clock(now: Callable[[], str]) -> None:
    """Timers and sleeps go on, since they use the monotonic clock."""

    real_time = time.time

    def seconds() -> float:
        # AWS refuses a signature that was made at another time.
        if sys._getframe(1).f_back and sys._getframe(2).f_globals.get("__package__") == "botocore":
            return real_time()
        return datetime.datetime.fromisoformat(now().replace("Z", "+00:00")).timestamp()

    localtime, gmtime, strftime, utc = time.localtime, time.gmtime, time.strftime, datetime.timezone.utc
    vars(time).update(
        time=seconds,
        time_ns=lambda: round(seconds() * 1000) * 10**6,
        localtime=lambda at=None: localtime(seconds() if at is None else at),
        gmtime=lambda at=None: gmtime(seconds() if at is None else at),
        strftime=lambda pattern, at=None: strftime(pattern, at or localtime(seconds())),
    )
    # The classes are changed in place: sqlite3's adapters and compiled packages would not know a subclass.
    of_date, of_datetime = gc.get_referents(vars(datetime.date), vars(datetime.datetime))
    of_date["today"] = classmethod(lambda cls: cls.fromtimestamp(seconds()))
    of_datetime["now"] = classmethod(lambda cls, tz=None: cls.fromtimestamp(seconds(), tz))
    of_datetime["utcnow"] = classmethod(lambda cls: cls.fromtimestamp(seconds(), utc).replace(tzinfo=None))


def hold_sql_clock(
    connection: sqlite3.Connection, connect: Callable[..., sqlite3.Connection], now: Callable[[], str]
) -> None:
    def call(name: str, time_at: int, *given: SqlValue) -> SqlValue:
        values = list(given)
        if len(values) == time_at or str(values[time_at]).lower().startswith("subsec"):
            values.insert(time_at, "now")
        values = [now() if str(value).lower() == "now" else value for value in values]
        # A new connection still has SQLite's own functions.
        plain = connect(":memory:")
        try:
            result: SqlValue = plain.execute(f"SELECT {name}({','.join('?' * len(values))})", values).fetchone()[0]
            return result
        finally:
            plain.close()

    for name, time_at in DATE_FUNCTIONS.items():
        connection.create_function(name, -1, partial(call, name, time_at), deterministic=True)
    for keyword, name in KEYWORDS.items():
        connection.create_function(keyword, 0, partial(call, name, 0), deterministic=True)
