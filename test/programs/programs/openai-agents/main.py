import asyncio
import sys

from agents import Agent, Runner
from tools import find_product, place_order

clerk = Agent(name="Clerk", instructions="You are a shop's clerk.", tools=[find_product, place_order])


async def main() -> None:
    result = await Runner.run(clerk, sys.argv[1])
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main())
