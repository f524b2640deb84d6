import sys

from agents import Agent, Runner
from main import clerk

triage = Agent(name="Triage", instructions="Hand each request to whoever can serve it.", handoffs=[clerk])
print(Runner.run_sync(triage, sys.argv[1]).final_output)
