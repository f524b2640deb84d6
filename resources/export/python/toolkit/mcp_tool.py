"""A tool of an MCP server, behind the same checks as the other tools."""

import atexit
import re
import time
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from hashlib import sha256

from mcp import StdioServerParameters, stdio_client
from strands.tools.mcp import MCPClient

import settings
from toolkit.authorize import authorized_turn
from toolkit.results import within_limits
from toolkit.text import to_json
from toolkit.tool import Call, Tool
from toolkit.variables import fill_all, fill_in


@dataclass(kw_only=True)
class McpServer:
    """A program or a URL, started on first use."""

    command: str = ""
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    folder: str = "."
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)

    @cached_property
    def client(self) -> MCPClient:
        if self.url:
            client = MCPClient(url=fill_in(self.url), headers=fill_all(self.headers))
        else:
            program = StdioServerParameters(
                command=self.command,
                args=[fill_in(argument) for argument in self.args],
                env=fill_all(self.env),
                cwd=settings.FOLDER / self.folder,
            )
            client = MCPClient(lambda: stdio_client(program))
        client.start()
        atexit.register(client.stop, None, None, None)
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


@dataclass(kw_only=True)
class McpTool(Tool):
    is_code = True

    server: McpServer
    remote_name: str

    def run(self, call: Call) -> str:
        name = self.server.names.get(self.remote_name, self.remote_name)
        limit = timedelta(seconds=settings.TOOL_SECONDS)
        with authorized_turn(call):
            began = time.monotonic()
            result = self.server.client.call_tool_sync("call", name, call.arguments, limit)
        structured = result.get("structuredContent")
        parts = [block.get("text", "[Left out: content that is not text.]") for block in result["content"]]
        text = call.hide("\n".join(filter(None, parts)) or (to_json(structured) if structured else ""))
        if result["status"] == "error":
            raise TimeoutError if time.monotonic() - began >= settings.TOOL_SECONDS else RuntimeError(text)
        self.check_output(text if structured is None else call.hide_in(structured))
        return within_limits([text])
