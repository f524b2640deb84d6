"""Finds a module's tools. No framework is imported here: a file needs only the one that it uses."""

from __future__ import annotations

import asyncio
import inspect
import json
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from spotter_results import Reply, Tool, failure_of, leave_out
from spotter_sources import LoadError
from spotter_strands import DecoratedTool, SpecTool


class ToolModule:
    def __init__(self, module: ModuleType, file: str) -> None:
        self.file = file
        self.tools: dict[str, Tool] = {}
        # One loop for all calls, so that a client made in one call still works in the next.
        self.loop = asyncio.new_event_loop()
        for tool in tools_in(module):
            name = tool.spec["name"]
            if self.tools.setdefault(name, tool).function != tool.function:
                # Either may be the one that is meant, so neither runs.
                leave_out(self.tools[name], f"{file}: Two tools are named {name}. Rename one.")
        if not self.tools:
            raise LoadError(
                f"{file} has no tools. Put @tool (from strands or langchain_core.tools) above a top-level function, "
                "or give the file a TOOL_SPEC."
            )

    def describe(self) -> list[dict[str, object]]:
        return [self._describe(tool) for tool in self.tools.values()]

    def call(self, name: str, arguments: dict[str, Any], context: dict[str, object]) -> Reply:
        try:
            reply = self.tools[name].call(arguments, context)
            return self.loop.run_until_complete(reply) if inspect.isawaitable(reply) else reply
        except Exception as error:
            return failure_of(error)

    def _describe(self, tool: Tool) -> dict[str, object]:
        for key in {"input", "output"} & tool.spec.keys():
            # JSON has no infinity, which a default or a limit can be.
            text = json.dumps(tool.spec[key], default=str)
            tool.spec[key] = json.loads(text, parse_constant=lambda _: None)
            if not isinstance(tool.spec[key], dict):
                leave_out(tool, f"Its {key} schema is not a dict. Write it as a JSON Schema.")
                break
        code = getattr(inspect.unwrap(tool.function), "__code__", None)
        return {**tool.spec, "line": code.co_firstlineno} if code and code.co_filename == self.file else tool.spec


def tools_in(module: ModuleType) -> list[Tool]:
    values = list(vars(module).values())
    named = [value for value in values if not is_a(value, "types", "ModuleType")]
    listed = [item for value in values if type(value) in (list, tuple) for item in value]
    tools = list(adapt([*named, *listed]))
    # As in Strands, TOOL_SPEC counts only where nothing is decorated. An imported module may be just a helper.
    return tools or list(adapt([module])) or list(adapt(values))


def adapt(values: list[Any]) -> Iterator[Tool]:
    for value in values:
        if is_a(value, "strands.tools.decorator", "DecoratedFunctionTool"):
            yield DecoratedTool(value)
        elif is_a(value, "langchain_core.tools", "BaseTool"):
            from spotter_langchain import LangChainTool

            yield LangChainTool(value)
        elif is_a(value, "types", "ModuleType") and "TOOL_SPEC" in vars(value):
            yield SpecTool(value)


def is_a(value: object, module: str, name: str) -> bool:
    """Not isinstance, which would wake a lazy proxy."""
    return module in sys.modules and issubclass(type(value), getattr(sys.modules[module], name))
