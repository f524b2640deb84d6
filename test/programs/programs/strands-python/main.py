import sys

from strands import Agent
from strands.models import BedrockModel
from tools import find_product, place_order

model = BedrockModel(model_id="us.anthropic.claude-haiku-4-5-20251001-v1:0", region_name="us-east-2", temperature=0.3)
agent = Agent(model=model, system_prompt="You are a shop's clerk.", tools=[find_product, place_order])
agent(sys.argv[1])
