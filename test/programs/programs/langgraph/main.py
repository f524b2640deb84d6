import os
import sys

from langchain.chat_models import init_chat_model
from langchain.messages import HumanMessage, SystemMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from tools import find_product, place_order

tools = [find_product, place_order]
model = init_chat_model(os.environ.get("MODEL", "openai:gpt-4.1"), temperature=0).bind_tools(tools)


def call_model(state: MessagesState) -> MessagesState:
    return {"messages": [model.invoke([SystemMessage("You are a shop's clerk."), *state["messages"]])]}


builder = StateGraph(MessagesState)
builder.add_node("model", call_model)
builder.add_node("tools", ToolNode(tools))
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")

state = builder.compile().invoke({"messages": [HumanMessage(sys.argv[1])]})
print(state["messages"][-1].text)
