import asyncio
import sys

from main import agent


async def main() -> None:
    for result in await asyncio.gather(*(agent.run(question) for question in sys.argv[1:])):
        print(result.output)


asyncio.run(main())
