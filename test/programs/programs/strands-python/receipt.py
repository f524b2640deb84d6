import sys

from pydantic import BaseModel
from strands import Agent
from tools import find_product, place_order


class Receipt(BaseModel):
    """What was done."""

    summary: str


agent = Agent(system_prompt="You are a shop's clerk.", tools=[find_product, place_order], callback_handler=None)
print(agent(sys.argv[1], structured_output_model=Receipt).structured_output.summary)
