from strands import Agent
from tools import find_product, place_order

agent = Agent(system_prompt="You are a shop's clerk.", tools=[find_product, place_order])
while True:
    try:
        question = input("\n> ")
    except EOFError:
        break
    agent(question)
