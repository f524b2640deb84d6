"""An agent that keeps to its limits, whoever calls it."""

from collections.abc import AsyncIterator
from typing import Any

from strands import Agent
from strands.types.agent import AgentInput, Limits

import settings


class LimitedAgent(Agent):
    """Strands takes limits with each invocation, and every kind of invocation passes through here."""

    def stream_async(
        self,
        prompt: AgentInput = None,
        *,
        limits: Limits | None = None,
        **options: Any,  # noqa: ANN401
    ) -> AsyncIterator[Any]:
        return super().stream_async(prompt, limits=settings.TURN_LIMITS | (limits or {}), **options)
