import sys

from dotenv import load_dotenv
from openai import OpenAI, pydantic_function_tool
from pydantic import BaseModel
from tools import find_product, place_order


class Lookup(BaseModel):
    """Look up a product."""

    sku: str


class Order(BaseModel):
    """Order a product."""

    sku: str
    quantity: int


load_dotenv(override=True)
client = OpenAI()
functions = {"find_product": find_product, "place_order": place_order}
tools = [pydantic_function_tool(Lookup, name="find_product"), pydantic_function_tool(Order, name="place_order")]
messages = [{"role": "system", "content": "You are a shop's clerk."}, {"role": "user", "content": sys.argv[1]}]

while True:
    with client.chat.completions.stream(
        model="gpt-4.1", messages=messages, tools=tools, seed=7, stream_options={"include_usage": True}
    ) as stream:
        for event in stream:
            if event.type == "content.delta":
                print(event.delta, end="", flush=True)
        message = stream.get_final_completion().choices[0].message
    if not message.tool_calls:
        break
    messages.append(message)
    for call in message.tool_calls:
        result = functions[call.function.name](**call.function.parsed_arguments.model_dump())
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
