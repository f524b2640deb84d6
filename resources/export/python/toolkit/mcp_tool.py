"""A tool of an MCP server, behind the same checks as the other tools."""

import atexit
import os
import re
import time
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from hashlib import sha256

from mcp import StdioServerParameters, stdio_client
from strands.tools.mcp import MCPClient

import settings
from toolkit.results import within_limits
from toolkit.text import to_json
from toolkit.tool import Call, Tool


@dataclass(kw_only=True)
class McpServer:
    """A program or a URL, started on first use. ${NAME} takes a variable, and $${NAME} is that text itself."""

    command: str = ""
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    folder: str = "."
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    _secrets: set[str] = field(default_factory=set, init=False, repr=False)

    @cached_property
    def client(self) -> MCPClient:
        if self.url:
            headers = {name: self._fill(value) for name, value in self.headers.items()}
            client = MCPClient(url=self._fill(self.url), headers=headers)
        else:
            program = StdioServerParameters(
                command=self.command,
                args=[self._fill(argument) for argument in self.args],
                env={name: self._fill(value) for name, value in self.env.items()},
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

    def hide_secrets(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "[hidden]")
        return text

    def _fill(self, template: str) -> str:
        def variable(match: re.Match[str]) -> str:
            escaped, name = match.groups()
            if escaped:
                return match[0][1:]
            if name not in os.environ:
                raise RuntimeError(f"Its server needs the variable {name}, which is not set")
            secret = re.sub(r"(?i)^(bearer|basic|token)\s+", "", os.environ[name])
            if name in settings.SECRET_VARIABLES and len(secret) >= 6:
                self._secrets.add(secret)
            return os.environ[name]

        return re.sub(r"\$(\$?)\{([A-Za-z_]\w*)\}", variable, template)


@dataclass(kw_only=True)
class McpTool(Tool):
    server: McpServer
    remote_name: str

    def after_failure(self) -> str:
        return "What it had already done stands."

    def run(self, call: Call) -> str:
        try:
            name = self.server.names.get(self.remote_name, self.remote_name)
        except Exception as error:
            raise RuntimeError(self.server.hide_secrets(str(error))) from error
        began = time.monotonic()
        limit = timedelta(seconds=settings.TOOL_SECONDS)
        result = self.server.client.call_tool_sync("call", name, call.arguments, limit)
        structured = result.get("structuredContent")
        parts = [block.get("text", "[Left out: content that is not text.]") for block in result["content"]]
        text = self.server.hide_secrets("\n".join(filter(None, parts)) or (to_json(structured) if structured else ""))
        if result["status"] == "error":
            raise TimeoutError if time.monotonic() - began >= settings.TOOL_SECONDS else RuntimeError(text)
        self.check_output(text if structured is None else structured)
        return within_limits([text])
