import sys

from main import agent
from pydantic import BaseModel


class Receipt(BaseModel):
    summary: str


print(agent.run_sync(sys.argv[1], output_type=Receipt).output.summary)
