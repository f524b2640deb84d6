"""Sends a connection that is meant for the user's PostgreSQL database to its clone.

src/tools/code/copy/node/postgres.ts does the same for Node.
The route is a ServerRoute, in src/core/ports/redirection.ts.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial, wraps
from importlib import import_module
from types import ModuleType
from typing import Any

from spotter_imports import after_import

Server = tuple[str, str]
Hook = Callable[[ModuleType], None]

ROUTE = json.loads(os.environ.get("SPOTTER_SERVER") or '{"servers": [], "databases": [], "url": ""}')
URL: str = ROUTE["url"]
THIS_COMPUTER = re.compile(r"|localhost|(::ffff:)?127(\.\d+){3}|0\.0\.0\.0|::1?|[/@].*")
# libpq's keywords that say where a database is, or how to get in.
ROUTE_KEYWORD = re.compile(r"host|port|dbname|user|pass|service|ssl|require|channel_binding|gss|krb|target_session")
HOSTED_OPTION = re.compile(r"(-c\s*|--)?\b(endpoint|project|reference|cluster)=\S*")
VARIABLES = {"host": "PGHOST", "hostaddr": "PGHOSTADDR", "port": "PGPORT", "dbname": "PGDATABASE", "user": "PGUSER"}


class Redirect:
    """`report` is told of each other server, by a name that holds no credential."""

    def __init__(self, report: Callable[[str], None] = lambda _name: None) -> None:
        self.report = report

    def install(self) -> None:
        hooks: dict[str, Hook] = {
            "psycopg.connection": partial(self.hook_psycopg, "Connection"),
            "psycopg.connection_async": partial(self.hook_psycopg, "AsyncConnection"),
            "psycopg2": self.hook_psycopg2,
            "asyncpg.connect_utils": self.hook_asyncpg,
            "pg8000.core": self.hook_pg8000,
        }
        for name, hook in hooks.items():
            after_import(name, partial(apply_hook, hook))

    def hook_psycopg(self, name: str, module: ModuleType) -> None:
        owner = getattr(module, name)
        connect = owner.connect.__func__

        @wraps(connect)
        def redirected(cls: type, conninfo: str = "", **options: object) -> object:
            parse = import_module("psycopg.conninfo").conninfo_to_dict
            given = {**parse(conninfo), **{key: value for key, value in options.items() if value is not None}}
            if self.is_routed_by(given):
                return connect(cls, "", **{**options_on_clone(given), **parse(URL)})
            return connect(cls, conninfo, **options)

        replacement: Callable[..., object] = redirected
        owner.connect = classmethod(replacement)

    def hook_psycopg2(self, module: ModuleType) -> None:
        connect = module._connect

        def redirected(dsn: str, *arguments: object, **options: object) -> object:
            parse, make = module.extensions.parse_dsn, module.extensions.make_dsn
            if self.is_routed_by(parse(dsn)):
                dsn = make(**{**options_on_clone(parse(dsn)), **parse(URL)})
            return connect(dsn, *arguments, **options)

        vars(module)["_connect"] = redirected

    def hook_asyncpg(self, module: ModuleType) -> None:
        parse = module._parse_connect_dsn_and_args

        def redirected(**options: object) -> object:
            addresses, parameters = parse(**options)
            servers = [server_of_socket(each) if isinstance(each, str) else each for each in addresses]
            if not self.is_routed([(host, str(port)) for host, port in servers], parameters.database):
                return addresses, parameters
            settings = {key: value for key, value in (parameters.server_settings or {}).items() if key != "options"}
            tls = {} if "sslmode=" in URL else {"ssl": "prefer"}
            return parse(**{**dict.fromkeys(options), "dsn": URL, "server_settings": settings, **tls})

        vars(module)["_parse_connect_dsn_and_args"] = redirected

    def hook_pg8000(self, module: ModuleType) -> None:
        import inspect

        start = module.CoreConnection.__init__

        @wraps(start)
        def redirected(*arguments: object, **options: object) -> None:
            bound = inspect.signature(start).bind(*arguments, **options)
            bound.apply_defaults()
            given = bound.arguments
            server = server_of_socket(given["unix_sock"]) if given["unix_sock"] else (given["host"], given["port"])
            if given.get("sock"):
                peer = given["sock"].getpeername()
                server = server_of_socket(peer) if isinstance(peer, str) else peer
            if self.is_routed([(server[0] or "", str(server[1]))], given["database"] or given["user"]):
                given.update(pg8000_arguments())
            start(*bound.args, **bound.kwargs)

        module.CoreConnection.__init__ = redirected

    def is_routed_by(self, keywords: Mapping[str, object]) -> bool:
        """As libpq reads them: the keywords come first, then their service, then the variables."""
        inherited = {key: os.environ.get(name, "") for key, name in VARIABLES.items()}
        service = read_service(str(keywords.get("service") or os.environ.get("PGSERVICE", "")))
        given = {**inherited, **service, **{key: str(value) for key, value in keywords.items() if value}}
        ports = given["port"].split(",")
        lists = [given[key].split(",") for key in ("host", "hostaddr") if given[key]] or [[""]]
        servers = [(host, ports[at % len(ports)]) for hosts in lists for at, host in enumerate(hosts)]
        return self.is_routed(servers, given["dbname"] or given["user"] or os.environ.get("USER", ""))

    def is_routed(self, servers: list[Server], database: str) -> bool:
        if database in ROUTE["databases"] and any(is_listed(host, port or "5432") for host, port in servers):
            return True
        host, port = servers[0]
        name = f"{host}:{port}" if port.isdigit() else host
        self.report(f"postgresql://{name}" if re.fullmatch(r"[\w.\-/:]+", host) else "postgresql")
        return False


def apply_hook(hook: Hook, module: ModuleType) -> None:
    try:
        hook(module)
    except AttributeError as error:
        # With no database to protect, the program must still run.
        if URL:
            raise ImportError(
                f"Spotter cannot keep this release of {module.__name__} from the real database. Install another"
            ) from error


def is_listed(host: str, port: str) -> bool:
    listed = {each for each, number in ROUTE["servers"] if str(number) == port}
    return bool(listed) and any(host_key(each) in listed for each in names_of(host))


def names_of(host: str) -> Iterable[str]:
    import socket

    yield host
    if host_key(host) != "localhost":
        with suppress(OSError, UnicodeError):
            yield from (str(found[4][0]) for found in socket.getaddrinfo(host, None))


def host_key(host: str) -> str:
    name = host.lower().strip("[]").removesuffix(".")
    return "localhost" if THIS_COMPUTER.fullmatch(name) else name


def server_of_socket(path: str) -> Server:
    return os.path.dirname(path), path.rpartition(".")[2]


def read_service(name: str) -> dict[str, str]:
    if not name:
        return {}
    from configparser import ConfigParser, Error

    services = ConfigParser(interpolation=None, strict=False)
    system = os.path.join(os.environ.get("PGSYSCONFDIR", "/etc/postgresql-common"), "pg_service.conf")
    with suppress(Error):
        services.read([system, os.environ.get("PGSERVICEFILE") or os.path.expanduser("~/.pg_service.conf")])
    return dict(services[name]) if name in services else {}


def options_on_clone(given: Mapping[str, Any]) -> dict[str, Any]:
    """What the clone's URL does not say must not come from the variables, which `load_dotenv` may have set again."""
    kept = {key: value for key, value in given.items() if not ROUTE_KEYWORD.match(key)}
    defaults = {"sslmode": "prefer", "channel_binding": "prefer"}
    return {**kept, **defaults, **({"options": HOSTED_OPTION.sub("", kept["options"])} if "options" in kept else {})}


def pg8000_arguments() -> dict[str, object]:
    import ssl
    from urllib.parse import parse_qsl, unquote, urlsplit

    parts = urlsplit(URL)
    query = dict(parse_qsl(parts.query))
    mode = query.get("sslmode", "")
    tls: object = True if mode == "require" else None
    if mode.startswith("verify"):
        tls = context = ssl.create_default_context(cafile=query.get("sslrootcert"))
        context.check_hostname = mode == "verify-full"
    return {
        "host": parts.hostname,
        "port": parts.port,
        "unix_sock": f"{query['host']}/.s.PGSQL.{query['port']}" if "host" in query else None,
        "sock": None,
        "database": unquote(parts.path[1:]),
        "user": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "ssl_context": tls,
    }
