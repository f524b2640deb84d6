import sys

import boto3
from tools import find_product, place_order


def spec(name: str, description: str, **types: str) -> dict:
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)}
    return {"toolSpec": {"name": name, "description": description, "inputSchema": {"json": schema}}}


client = boto3.client("bedrock-runtime", region_name="us-east-2")
functions = {"find_product": find_product, "place_order": place_order}
tools = [
    spec("find_product", "Look up a product.", sku="string"),
    spec("place_order", "Order a product.", sku="string", quantity="integer"),
]
messages = [{"role": "user", "content": [{"text": sys.argv[1]}]}]

while True:
    response = client.converse(
        modelId="us.anthropic.claude-haiku-4-5-20251001-v1:0",
        system=[{"text": "You are a shop's clerk."}],
        messages=messages,
        toolConfig={"tools": tools},
        additionalModelRequestFields={"top_k": 50},
        requestMetadata={"team": "shop"},
    )
    message = response["output"]["message"]
    if response["stopReason"] != "tool_use":
        print(message["content"][0]["text"])
        break
    results = []
    for call in (block["toolUse"] for block in message["content"] if "toolUse" in block):
        text = functions[call["name"]](**call["input"])
        results.append({"toolResult": {"toolUseId": call["toolUseId"], "content": [{"text": text}]}})
    messages += [message, {"role": "user", "content": results}]
