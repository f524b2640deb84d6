"""Joins the tools to a Strands agent."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from strands import Agent
from strands.hooks import BeforeToolCallEvent
from strands.middleware import InvokeModelContext, InvokeModelStage
from strands.tools.tools import PythonAgentTool
from strands.types.content import Messages
from strands.types.tools import ToolResult, ToolSpec, ToolUse

import settings
from toolkit.checks import Approver, admit
from toolkit.results import within_limits
from toolkit.text import count, did_you_mean, shorten
from toolkit.tool import Call, Context, Refusal, Tool


class Toolbox:
    def __init__(self, tools: Sequence[Tool], context: Context | None, approve: Approver) -> None:
        self.context = dict(context or {})
        if missing := [name for name in settings.REQUIRED_CONTEXT if name not in self.context]:
            raise ValueError(
                f"The context lacks {', '.join(missing)}. Give create_agent the values of whoever is asking."
            )
        self.tools = {tool.name: tool for tool in tools}
        self.offered = [tool.name for tool in tools if tool.enabled]
        self.approve = approve
        self.is_first_reply = True

    def add_to(self, agent: Agent) -> None:
        for name in self.offered:
            agent.tool_registry.register_tool(PythonAgentTool(name, self._spec(name), self._use))
        agent.hooks.add_callback(BeforeToolCallEvent, self._screen)
        agent.add_middleware(InvokeModelStage.Input, self._offer)

    def _spec(self, name: str) -> ToolSpec:
        tool = self.tools[name]
        schema = deepcopy(tool.offered_input or tool.input)
        return {"name": name, "description": tool.description, "inputSchema": {"json": schema}}

    def _offer(self, request: InvokeModelContext) -> InvokeModelContext:
        """Strands calls an argument with no type a string, so the schemas are put back as they were written."""
        self.is_first_reply = not any("toolResult" in block for block in request.messages[-1]["content"])
        specs = [self._spec(spec["name"]) if spec["name"] in self.tools else spec for spec in request.tool_specs]
        return request.replace(
            messages=_alternating(request.messages),
            tool_specs=specs if settings.USE_TOOLS else [],
            tool_choice=request.tool_choice or (settings.FIRST_CHOICE if self.is_first_reply else None),
        )

    def _screen(self, event: BeforeToolCallEvent) -> None:
        name = event.tool_use["name"]
        others = f"The available tools are: {', '.join(self.offered)}." if self.offered else "No tool is available."
        if event.selected_tool is None and name in self.tools:
            event.cancel_tool = f"The tool {name} is disabled. {others}"
        elif event.selected_tool is None:
            hint = did_you_mean(name, self.offered)
            event.cancel_tool = f'There is no tool named "{shorten(name, 100)}".{hint} {others}'
        elif not settings.USE_TOOLS:
            event.cancel_tool = "No tool may be called now. Answer from what you already know."
        elif self.is_first_reply and settings.FIRST_TOOL not in (None, name):
            only = f"Only {settings.FIRST_TOOL} may be called in the first reply."
            event.cancel_tool = f"{only} Call {name} again if you still need it."

    def _use(self, *arguments: Any, **_state: object) -> ToolResult:  # noqa: ANN401
        """Every failure goes back to the model as a result."""
        use: ToolUse = arguments[0]
        tool = self.tools[use["name"]]
        call = Call(tool, use["input"], self.context)
        try:
            admit(call, self.approve)
            text = tool.run(call)
        except Refusal as refusal:
            text = call.hide(str(refusal))
        except TimeoutError:
            late = f"{tool.name} took longer than the limit of {count(settings.TOOL_SECONDS, 'second')}"
            text = f"{late} and was stopped. {tool.after_failure()} Ask for less."
        except Exception as error:
            cause = call.hide(str(error)).removesuffix(".")
            text = within_limits([f"{tool.name} failed: {cause}. {tool.after_failure()}"])
        else:
            content = text if text.strip() else "(no output)"
            return {"toolUseId": use["toolUseId"], "status": "success", "content": [{"text": content}]}
        return {"toolUseId": use["toolUseId"], "status": "error", "content": [{"text": text}]}


def _alternating(messages: Messages) -> Messages:
    """A turn that met a limit ends in results. The next question joins them, since Bedrock has roles take turns."""
    joined: Messages = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"]:
            joined[-1] = {"role": message["role"], "content": joined[-1]["content"] + message["content"]}
        else:
            joined.append(message)
    return joined
