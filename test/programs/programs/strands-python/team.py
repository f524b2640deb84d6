import sys

from strands import Agent, tool
from tools import find_product, place_order


@tool
def ask_clerk(input: str) -> str:
    """Pass a request to the clerk."""
    clerk = Agent(system_prompt="You are a shop's clerk.", tools=[find_product, place_order], callback_handler=None)
    return str(clerk(input))


manager = Agent(system_prompt="You are a shop's manager.", tools=[ask_clerk])
manager(sys.argv[1])
