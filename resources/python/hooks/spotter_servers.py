"""Names each database that a program reaches through a driver that cannot be redirected."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial, reduce, wraps
from types import ModuleType

from spotter_imports import after_import

# By module: the kind of database, and the functions that every connection goes through.
DRIVERS = {
    "pymysql.connections": ("mysql", "Connection.__init__"),
    "MySQLdb.connections": ("mysql", "Connection.__init__"),
    "aiomysql.connection": ("mysql", "Connection.__init__"),
    "mysql.connector": ("mysql", "connect"),
    "pyodbc": ("odbc", "connect"),
    "pymssql": ("mssql", "connect"),
    "oracledb": ("oracle", "connect"),
    "pymongo": ("mongodb", "MongoClient.__init__"),
    "redis.connection": ("redis", "Connection.__init__"),
    "redis.asyncio.connection": ("redis", "Connection.__init__"),
    "duckdb": ("duckdb", "connect"),
}
HOST_IN_ADDRESS = re.compile(r"[\w+]+://(?:[^/?#]*@)?([\w.\-]+(?::\d+)?)(?:[/?][^@]*)?")


def report_servers(report: Callable[[str], None]) -> None:
    for name, (scheme, function) in DRIVERS.items():
        after_import(name, partial(watch, report, scheme, function))


def watch(report: Callable[[str], None], scheme: str, function: str, module: ModuleType) -> None:
    *owners, name = function.split(".")
    try:
        owner = reduce(getattr, owners, module)
        connect = vars(owner)[name]
    except (AttributeError, KeyError):
        # Another release of the driver. The program must still run.
        return

    @wraps(connect)
    def watched(*arguments: object, **options: object) -> object:
        host = host_in(arguments, options)
        report(f"{scheme}://{host}" if host else scheme)
        return connect(*arguments, **options)

    setattr(owner, name, watched)


def host_in(arguments: tuple[object, ...], options: Mapping[str, object]) -> str:
    """Only the host and the port are taken, and only where a password cannot be mistaken for them."""
    texts = [each for each in (*arguments, *map(options.get, ("dsn", "host"))) if isinstance(each, str)]
    for text in texts:
        if address := HOST_IN_ADDRESS.fullmatch(text):
            return address[1]
    settings = dict(re.findall(r"(\w+)\s*=\s*('(?:\\.|[^'])*'|\S+)", " ".join(texts)))
    host, port = (str(options.get(name) or settings.get(name, "")) for name in ("host", "port"))
    if not re.fullmatch(r"[\w.\-/]+", host):
        return ""
    return f"{host}:{port}" if port.isdigit() else host
