"""Calls LangChain tools the way LangGraph's ToolNode does, with the agent's context for what a graph would inject."""

from __future__ import annotations

import inspect
import sys
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, get_args, get_origin, get_type_hints

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.tools.base import get_all_basemodel_annotations
from langchain_core.utils.function_calling import convert_to_openai_tool

from spotter_results import Reply, content_of, leave_out


class Context(dict[str, object]):
    """A runtime's context is a dataclass in some programs and a dict in others, so this reads as either."""

    def __getattr__(self, name: str) -> object:
        if name not in self:
            raise AttributeError(f'The agent file\'s context has no "{name}".')
        return self[name]


class LangChainTool:
    def __init__(self, tool: BaseTool) -> None:
        self.tool = tool
        coroutine = getattr(tool, "coroutine", tool._arun if type(tool)._arun is not BaseTool._arun else None)
        self.is_async = coroutine is not None
        self.function: Callable[..., Any] = coroutine or getattr(tool, "func", None) or tool._run
        self.spec: dict[str, Any] = {"name": tool.name, "description": tool.description, "framework": "LangChain"}
        try:
            offered = convert_to_openai_tool(tool)["function"]
            self.spec["input"] = offered.get("parameters", {"type": "object", "properties": {}})
        except Exception as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            leave_out(self, f"Its schema could not be read: {reason}. Correct the types of its arguments.")

    def call(self, arguments: dict[str, Any], context: dict[str, object]) -> Reply | Awaitable[Reply]:
        call_id, config = f"call_{uuid.uuid4().hex}", {"configurable": dict(context)}
        state = {"messages": [], **context}
        parameters = inspect.signature(self.function).parameters
        arguments = dict(arguments)
        for name, hint in self._hints().items():
            if not marker_in(hint, "InjectedToolArg", "ToolRuntime"):
                continue
            # The model may never set an injected argument.
            arguments.pop(name, None)
            if runtime := marker_in(hint, "ToolRuntime"):
                given = {"state": state, "context": Context(context), "config": config, "tool_call_id": call_id}
                arguments[name] = runtime(**given, stream_writer=lambda _: None, store=None)
            elif marker_in(hint, "InjectedToolCallId"):
                arguments[name] = call_id
            else:
                of_state = marker_in(hint, "InjectedState")
                key = getattr(of_state, "field", None) if of_state else name
                if key is None or key in state:
                    arguments[name] = state if key is None else state[key]
                elif name in parameters and parameters[name].default is inspect.Parameter.empty:
                    text = f'The application must supply "{key}" in the agent file\'s context. Tell the user.'
                    return {"failed": True, "text": text}
        call = {"type": "tool_call", "id": call_id, "name": self.tool.name, "args": arguments}

        async def awaited() -> Reply:
            return reply_of(await self.tool.ainvoke(call, config))

        return awaited() if self.is_async else reply_of(self.tool.invoke(call, config))

    def _hints(self) -> dict[str, Any]:
        """An injected argument can be marked in the schema, in the function, or in both."""
        schema = self.tool.args_schema
        hints = dict(get_all_basemodel_annotations(schema)) if isinstance(schema, type) else {}
        # A name that is imported only for type checkers cannot be resolved.
        with suppress(NameError, TypeError):
            for name, hint in get_type_hints(self.function, include_extras=True).items():
                if marker_in(hint, "InjectedToolArg", "ToolRuntime"):
                    hints[name] = hint
        return hints


def marker_in(hint: object, *names: str) -> Any:  # noqa: ANN401
    """The class or instance with one of these names in a type. By name, since LangGraph may not be installed."""
    for part in (get_origin(hint) or hint, *getattr(hint, "__metadata__", ())):
        if any(base.__name__ in names for base in (part if isinstance(part, type) else type(part)).__mro__):
            return part
    return next(filter(None, (marker_in(inner, *names) for inner in get_args(hint))), None)


def reply_of(output: object) -> Reply:
    # A LangGraph command has its message among its updates to the graph's state.
    update = getattr(output, "update", None)
    candidates = [output, *(update.get("messages", []) if isinstance(update, dict) else [])]
    message = next((each for each in reversed(candidates) if isinstance(each, ToolMessage)), None)
    if message is None:
        return {"failed": False, "text": str(output)}
    if message.artifact is not None:
        print(f"Artifact, not sent to the model: {message.artifact!r:.2000}", file=sys.stderr)
    return {"failed": message.status == "error", **content_of(message.content), "mayBeJson": True}
