import sys

from agents import Runner
from main import clerk
from pydantic import BaseModel


class Receipt(BaseModel):
    summary: str


print(Runner.run_sync(clerk.clone(output_type=Receipt), sys.argv[1]).final_output.summary)
