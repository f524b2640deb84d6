import sys

from agents import Agent, Runner
from main import clerk

ask_clerk = clerk.as_tool(tool_name="ask_clerk", tool_description="Pass a request to the clerk.")
manager = Agent(name="Manager", instructions="You are a shop's manager.", tools=[ask_clerk])
print(Runner.run_sync(manager, sys.argv[1]).final_output)
