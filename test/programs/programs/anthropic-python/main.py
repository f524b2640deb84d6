import os
import sys

from anthropic import Anthropic
from tools import find_product, place_order

client = Anthropic(base_url=os.environ["GATEWAY_URL"], default_headers={"x-team": "shop"})
runner = client.beta.messages.tool_runner(
    model="claude-haiku-4-5",
    max_tokens=4096,
    thinking={"type": "enabled", "budget_tokens": 1024},
    system=[{"type": "text", "text": "You are a shop's clerk.", "cache_control": {"type": "ephemeral"}}],
    metadata={"user_id": "ana"},
    tools=[find_product, place_order],
    messages=[{"role": "user", "content": sys.argv[1]}],
)
print(runner.until_done().content[0].text)
