"""Sends a program's model calls to the relay, with the address that it meant. src/program/hooks does so for Node.

Each library is patched at its lowest layer, below signing, redirects and custom transports, and only once the program
has imported it.
"""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from spotter_imports import after_import

# ruff: noqa: ANN401 (the patched libraries are not installed with Spotter, so they have no types here)

RELAY = os.environ.get("SPOTTER_RELAY", "")
RELAY_ORIGIN = RELAY.rpartition("/")[0]
MODEL_PATH = r"/(chat/completions|responses|v1/messages|model/.+/converse(-stream)?)/?$"


def relay_path(method: str, url: str, header_names: Iterable[str | bytes] = ()) -> str | None:
    """The path at the relay for this request, or None when it goes its own way."""
    if url.startswith(f"{RELAY}/"):
        return url[len(RELAY_ORIGIN) :]
    parts = re.match(r"(https?)://(?:[^/?]*@)?([^/?]+)(/[^?#]*)([^#]*)", url) if method.upper() == "POST" else None
    if not parts:
        return None
    scheme, host, path, query = parts.groups()
    # Mail and chat services have a /messages too.
    is_anthropic = path.endswith("/messages") and any(as_text(n).lower() == "anthropic-version" for n in header_names)
    if not (is_anthropic or re.search(MODEL_PATH, path)):
        return None
    # Some libraries would escape an IPv6 address's brackets, and others not.
    host = host.replace("[", "%5B").replace("]", "%5D")
    return f"{RELAY[len(RELAY_ORIGIN) :]}/{scheme}/{host}{path}{query}"


def as_text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value


def full_url(scheme: str, host: str, port: int | None, target: str) -> str:
    # A request to a proxy names its whole address.
    if not target.startswith("/"):
        return target
    name = f"[{host}]" if ":" in host and not host.startswith("[") else host
    is_default = port in (None, 443 if scheme == "https" else 80)
    return f"{scheme}://{name}{'' if is_default else f':{port}'}{target}"


def host_of(url: str) -> str:
    return url.split("/")[2].rpartition("@")[2]


def relay_address() -> tuple[str, int]:
    host, _, port = host_of(RELAY).partition(":")
    return host, int(port)


def patch_httpcore(core: Any) -> None:
    """Under httpx and httpx2. Its proxies are connection pools too."""
    send, send_async = core.ConnectionPool.handle_request, core.AsyncConnectionPool.handle_async_request

    def redirected(pool: Any, request: Any) -> Any:
        to = request.url
        url = full_url(as_text(to.scheme), as_text(to.host), to.port, as_text(to.target))
        path = relay_path(as_text(request.method), url, (name for name, _ in request.headers))
        if not path or getattr(pool, "_uds", None):
            return None
        extensions = {name: value for name, value in request.extensions.items() if name != "target"}
        address = RELAY_ORIGIN + path
        return core.Request(
            request.method, address, headers=request.headers, content=request.stream, extensions=extensions
        )

    # A pool for each call, since a shared one would outlive its event loop or cross a fork.
    @functools.wraps(send)
    def handle_request(self: Any, request: Any) -> Any:
        call = redirected(self, request)
        return send(core.ConnectionPool(max_keepalive_connections=0), call) if call else send(self, request)

    @functools.wraps(send_async)
    async def handle_async_request(self: Any, request: Any) -> Any:
        call = redirected(self, request)
        pool = core.AsyncConnectionPool(max_keepalive_connections=0) if call else self
        return await send_async(pool, call or request)

    core.ConnectionPool.handle_request = handle_request
    core.AsyncConnectionPool.handle_async_request = handle_async_request


def patch_urllib3(pools: Any) -> None:
    """Under botocore and requests. It connects before it writes, so http.client would be too late."""
    send = pools.HTTPConnectionPool.urlopen

    @functools.wraps(send)
    def urlopen(
        self: Any, method: str, url: str, body: Any = None, headers: Any = None, *rest: Any, **more: Any
    ) -> Any:
        meant = full_url(self.scheme, self.host, self.port, url)
        given = (self.headers if headers is None else headers) or {}
        path = relay_path(method, meant, given)
        if not path:
            return send(self, method, url, body, headers, *rest, **more)
        sent = given.copy() if hasattr(given, "copy") else dict(given.items())
        if not any(as_text(name).lower() == "host" for name in sent):
            sent["Host"] = host_of(meant)
        direct = pools.HTTPConnectionPool(*relay_address(), timeout=self.timeout, retries=self.retries)
        response = send(direct, method, path, body, sent, *rest, **more)
        response._request_url = url
        return response

    pools.HTTPConnectionPool.urlopen = urlopen


def patch_http_client(client: Any) -> None:
    """Under urllib. The connection keeps its host, and borrows a socket to the relay for one request."""
    import socket

    begin = client.HTTPConnection.putrequest

    @functools.wraps(begin)
    def putrequest(self: Any, method: str, url: str, skip_host: bool = False, *rest: Any, **more: Any) -> None:
        if vars(self).pop("_spotter_is_redirected", False):
            self.close()
        scheme = "https" if self.default_port == 443 else "http"
        host, port = (self._tunnel_host, self._tunnel_port) if self._tunnel_host else (self.host, self.port)
        meant = full_url(scheme, host, port, url)
        path = None if (self.host, self.port) == relay_address() else relay_path(method, meant)
        if not path:
            begin(self, method, url, skip_host, *rest, **more)
            return
        self.close()
        self.sock = socket.create_connection(relay_address(), self.timeout)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._spotter_is_redirected = True
        begin(self, method, path, True, *rest, **more)
        if not skip_host:
            self.putheader("Host", host_of(meant))

    client.HTTPConnection.putrequest = putrequest


def patch_aiohttp(connectors: Any) -> None:
    """By now the request has its Host header, and has kept its own address for the response."""
    open_connection = connectors.TCPConnector.connect

    @functools.wraps(open_connection)
    async def connect(self: Any, req: Any, *rest: Any, **more: Any) -> Any:
        path = relay_path(req.method, str(req.url), req.headers)
        if path:
            req.url = type(req.url)(RELAY_ORIGIN + path, encoded=True)
            req.proxy = None
        return await open_connection(self, req, *rest, **more)

    connectors.TCPConnector.connect = connect


PATCHES: dict[str, Callable[[Any], None]] = {
    "httpcore": patch_httpcore,
    "httpcore2": patch_httpcore,
    "urllib3.connectionpool": patch_urllib3,
    "http.client": patch_http_client,
    "aiohttp.connector": patch_aiohttp,
}


def patch(name: str, module: ModuleType) -> None:
    try:
        PATCHES[name](module)
    except AttributeError as error:
        print(f"Spotter cannot see model calls that go through this version of {name}: {error}", file=sys.stderr)


# Patching twice would send a call through the relay twice.
@functools.lru_cache(maxsize=None)  # noqa: UP033 (a program may run on Python 3.8)
def redirect_model_calls() -> None:
    for name in PATCHES if RELAY else ():
        after_import(name, functools.partial(patch, name))
