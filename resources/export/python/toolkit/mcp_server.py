"""Calls a tool of an MCP server."""

import atexit
import json
import re
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from hashlib import sha256
from urllib.parse import unquote

from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from strands.tools.mcp import MCPClient
from strands.tools.mcp._compat import streamable_http_transport

import settings
from toolkit.checks import Call
from toolkit.external import authorized, expand, expand_all, finish
from toolkit.mcp_messages import tolerant


@dataclass
class McpServer:
    """A program or a URL, started on first use."""

    command: str = ""
    args: list[str] = field(default_factory=list)
    env: dict[str, str] | None = None
    folder: str = "."
    url: str = ""
    headers: dict[str, str] | None = None
    sse: bool = False

    @cached_property
    def client(self) -> MCPClient:
        if self.url:
            url, headers = expand(self.url), expand_all(self.headers)
            connect = sse_client if self.sse else streamable_http_transport
            client = MCPClient(lambda: tolerant(connect(url, headers)))
        else:
            args, env, folder = list(map(expand, self.args)), expand_all(self.env), settings.FOLDER / self.folder
            # Anyone on this computer can read a command line, so the database's password goes in a variable.
            login = re.match(r"\w+(://[^:/@]*):([^/]*)@", settings.DATABASE)
            if login and any(f"{login[1]}:{login[2]}@" in arg for arg in args):
                args = [arg.replace(f"{login[1]}:{login[2]}@", f"{login[1]}@") for arg in args]
                env["PGPASSWORD"] = unquote(login[2])
            program = StdioServerParameters(command=expand(self.command), args=args, env=env, cwd=folder)
            client = MCPClient(lambda: tolerant(stdio_client(program)))
        atexit.register(client.start().stop, None, None, None)
        return client

    @cached_property
    def names(self) -> dict[str, str]:
        """The server's own names, by each form that a model may know: with no dots, and with a hash after a clash."""
        pages = [self.client.list_tools_sync()]
        while pages[-1].pagination_token:
            pages.append(self.client.list_tools_sync(pages[-1].pagination_token))
        plain = {tool.tool_name: re.sub(r"[^a-zA-Z0-9_-]", "_", tool.tool_name) for page in pages for tool in page}
        hashed = {f"{form[:55]}_{sha256(name.encode()).hexdigest()[:8]}": name for name, form in plain.items()}
        return {form: name for name, form in plain.items()} | hashed | {name: name for name in plain}

    def run(self, call: Call, name: str) -> str:
        integers: list[str] = []
        json.loads(json.dumps(call.arguments), parse_int=integers.append)
        # A server may round it, and act on another row than the one that was authorized.
        if any(abs(int(digits)) >= 2**53 for digits in integers):
            raise ValueError("An integer beyond 2^53 is too large to be passed exactly.")
        name = self.names.get(name, name)
        with authorized(call):
            result = self.client.call_tool_sync("call", name, call.arguments, timedelta(seconds=settings.TOOL_SECONDS))
        structured = result.get("structuredContent")
        text = "\n".join(filter(None, (block.get("text") for block in result["content"])))
        if result["status"] == "error":
            raise ValueError(text)
        return finish(call, text, structured)
