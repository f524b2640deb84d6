import asyncio

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from tools import find_product, place_order

agent = create_agent(
    "anthropic:claude-haiku-4-5",
    tools=[find_product, place_order],
    system_prompt="You are a shop's clerk.",
    checkpointer=InMemorySaver(),
)


async def main() -> None:
    config = {"configurable": {"thread_id": "1"}}
    while (question := input("\n> ")) != "quit":
        turn = {"messages": [{"role": "user", "content": question}]}
        async for token, metadata in agent.astream(turn, config, stream_mode="messages"):
            if metadata["langgraph_node"] == "model":
                print(token.text, end="")


asyncio.run(main())
