"""Calls Strands tools the way a Strands agent does."""

from __future__ import annotations

import inspect
import uuid
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

from spotter_results import Reply, content_of, print_trace
from spotter_sources import LoadError

if TYPE_CHECKING:
    from strands.tools.decorator import DecoratedFunctionTool
    from strands.types.tools import ToolUse


class DecoratedTool:
    """A function under @tool."""

    def __init__(self, tool: DecoratedFunctionTool[..., Any]) -> None:
        self.tool = tool
        self.function: Callable[..., Any] = getattr(tool, "__wrapped__", tool)
        self.spec = spec_of(tool.tool_name, tool.tool_spec)
        if names := taking_none(self.function):
            self.spec["takesNull"] = names

    async def call(self, arguments: dict[str, Any], context: dict[str, object]) -> Reply:
        last: Mapping[str, Any] = {}
        async for event in self.tool.stream(tool_use(self.spec["name"], arguments), {**context, "agent": None}):
            last = event
        result = last.get("tool_result")
        if result is None:
            return {"failed": True, "text": "The tool raised a Strands interrupt, which Spotter cannot resume."}
        error = getattr(last, "exception", None)
        if error is not None:
            print_trace(error)
        return {**reply_of(result), "mayBeJson": inspect.signature(self.tool).return_annotation not in (str, "str")}


class SpecTool:
    """A module with a TOOL_SPEC, and a function that is named like the module."""

    def __init__(self, module: ModuleType) -> None:
        spec, stem = module.TOOL_SPEC, Path(module.__file__ or "").stem
        if not isinstance(spec, dict) or not {"name", "description", "inputSchema"} <= spec.keys():
            raise LoadError(f"{module.__file__}: TOOL_SPEC is incomplete. Give it name, description and inputSchema.")
        functions = [each for name in (stem, spec["name"]) if callable(each := getattr(module, name, None))]
        if not functions:
            raise LoadError(f"{module.__file__}: TOOL_SPEC has no function. Add: def {stem}(tool, **kwargs)")
        self.function: Callable[..., Any] = functions[0]
        self.spec = {**spec_of(spec["name"], spec), "framework": "Strands TOOL_SPEC"}

    def call(self, arguments: dict[str, Any], context: dict[str, object]) -> Reply | Awaitable[Reply]:
        result = self.function(tool_use(self.spec["name"], arguments), **{**context, "agent": None})

        async def awaited() -> Reply:
            return reply_of(await result)

        return awaited() if inspect.isawaitable(result) else reply_of(result)


def taking_none(function: Callable[..., Any]) -> list[str]:
    """The optional parameters for which None is not the same as leaving them out."""
    hints = get_type_hints(function)
    return [
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if type(None) in get_args(hints.get(name))
        if parameter.default is not None and parameter.default is not parameter.empty
    ]


def spec_of(name: str, spec: Mapping[str, Any]) -> dict[str, Any]:
    found = {"name": name, "description": spec["description"], "input": schema_in(spec["inputSchema"])}
    if "outputSchema" in spec:
        found["output"] = schema_in(spec["outputSchema"])
    return found


def schema_in(wrapped: object) -> object:
    schema = wrapped.get("json", wrapped) if isinstance(wrapped, Mapping) else wrapped
    return {} if schema is None or schema is True else schema


def tool_use(name: str, arguments: object) -> ToolUse:
    return {"toolUseId": f"tooluse_{uuid.uuid4().hex}", "name": name, "input": arguments}


def reply_of(result: object) -> Reply:
    if not isinstance(result, Mapping) or "content" not in result:
        return {"failed": True, "text": 'The tool must return a dict with "status" and "content".'}
    return {"failed": result.get("status") == "error", **content_of(result["content"]), "mayBeJson": True}
