import os
import sys

from pydantic_ai import Agent
from tools import shop

model = os.environ.get("MODEL", "anthropic:claude-haiku-4-5")
agent = Agent(model, instructions="You are a shop's clerk.", toolsets=[shop])

if __name__ == "__main__":
    print(agent.run_sync(sys.argv[1]).output)
