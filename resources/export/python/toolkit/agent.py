"""An agent that keeps to the limits and the tool choice in settings.py."""

from collections.abc import AsyncIterator
from itertools import groupby
from typing import Any

from strands import Agent
from strands.hooks import BeforeToolCallEvent
from strands.middleware import InvokeModelContext, InvokeModelStage
from strands.types.agent import AgentInput, Limits
from strands.types.content import Messages

import settings


class LimitedAgent(Agent):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.is_first_reply = True
        self.add_middleware(InvokeModelStage.Input, self.prepare_request)
        self.hooks.add_callback(BeforeToolCallEvent, self.check_choice)

    def stream_async(
        self, prompt: AgentInput = None, *, limits: Limits | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        return super().stream_async(prompt, limits=settings.TURN_LIMITS | (limits or {}), **options)

    def prepare_request(self, request: InvokeModelContext) -> InvokeModelContext:
        self.is_first_reply = not any("toolResult" in block for block in request.messages[-1]["content"])
        # A turn that met a limit ends in results. The next question joins them, since Bedrock has roles take turns.
        messages: Messages = [
            {"role": role, "content": [block for message in group for block in message["content"]]}
            for role, group in groupby(request.messages, lambda message: message["role"])
        ]
        # Strands calls an argument with no type a string, so the schemas are put back as they were written.
        written = {name: tool.tool_spec for name, tool in self.tool_registry.registry.items()}
        return request.replace(
            messages=messages,
            tool_specs=[written.get(spec["name"], spec) for spec in request.tool_specs],
            tool_choice=request.tool_choice or (settings.FIRST_CHOICE if self.is_first_reply else None),
        )

    def check_choice(self, event: BeforeToolCallEvent) -> None:
        if self.is_first_reply and settings.FIRST_TOOL not in (None, event.tool_use["name"]):
            event.cancel_tool = f"Only {settings.FIRST_TOOL} may be called in the first reply."
