import asyncio
import sys

from agents import Runner
from main import clerk
from openai.types.responses import ResponseTextDeltaEvent


async def main() -> None:
    result = Runner.run_streamed(clerk, sys.argv[1], auto_previous_response_id=True)
    async for event in result.stream_events():
        if event.type == "raw_response_event" and isinstance(event.data, ResponseTextDeltaEvent):
            print(event.data.delta, end="", flush=True)


asyncio.run(main())
