"""Finds a module's @tool functions, and calls them the way a Strands agent does."""

from __future__ import annotations

import asyncio
import inspect
import json
import traceback
import uuid
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from strands.tools.decorator import DecoratedFunctionTool
from strands.types.tools import ToolUse

from spotter_sources import LoadError, loaded_files

Tool = DecoratedFunctionTool[..., Any]


class ToolModule:
    def __init__(self, module: ModuleType, file: str) -> None:
        self.file = file
        self.tools: dict[str, Tool] = {}
        # One loop for all calls, so that a client made in one call still works in the next.
        self.loop = asyncio.new_event_loop()
        for value in list(vars(module).values()):
            is_tool = issubclass(type(value), DecoratedFunctionTool)
            if is_tool and self.tools.setdefault(value.tool_name, value) is not value:
                raise LoadError(f"{file}: Two tools are named {value.tool_name}. Rename one.")
        if not self.tools:
            raise LoadError(f"{file} has no tools. Put @tool (from strands import tool) above a top-level function.")

    def describe(self) -> list[dict[str, object]]:
        return [self._describe(tool) for tool in self.tools.values()]

    def call(self, name: str, arguments: object, context: dict[str, object]) -> dict[str, object]:
        tool = self.tools[name]
        event = self.loop.run_until_complete(last_event(tool, arguments, context))
        result = event.get("tool_result")
        if result is None:
            return {"failed": True, "text": "The tool raised a Strands interrupt, which Spotter cannot resume."}
        error = getattr(event, "exception", None)
        if error is not None:
            print_trace(error)
        content = result["content"]
        blocks = content if isinstance(content, list) else [content]
        gives_text = inspect.signature(tool).return_annotation in (str, "str")
        return {
            "failed": result["status"] == "error",
            "text": "\n".join(map(text_of, blocks)),
            "mayBeJson": not gives_text,
        }

    def _describe(self, tool: Tool) -> dict[str, object]:
        spec: Mapping[str, Any] = tool.tool_spec
        found = {"name": tool.tool_name, "description": spec["description"], "input": schema_in(spec["inputSchema"])}
        if "outputSchema" in spec:
            found["output"] = schema_in(spec["outputSchema"])
        code = getattr(inspect.unwrap(tool), "__code__", None)
        if code and code.co_filename == self.file:
            found["line"] = code.co_firstlineno
        return found


async def last_event(tool: Tool, arguments: object, context: dict[str, object]) -> Mapping[str, Any]:
    use: ToolUse = {"toolUseId": f"tooluse_{uuid.uuid4().hex}", "name": tool.tool_name, "input": arguments}
    last: Mapping[str, Any] = {}
    async for event in tool.stream(use, {**context, "agent": None}):
        last = event
    return last


def schema_in(wrapped: Mapping[str, object]) -> object:
    return wrapped.get("json", wrapped)


def text_of(block: object) -> str:
    if not isinstance(block, dict):
        return str(block)
    if "text" in block:
        return str(block["text"])
    if "json" in block:
        return json.dumps(block["json"], ensure_ascii=False, default=str)
    return f"[{', '.join(map(str, block))} content left out]"


def print_trace(error: BaseException) -> None:
    """Begins at the user's own code."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename not in loaded_files:
        trace = trace.tb_next
    traceback.print_exception(type(error), error, trace)
