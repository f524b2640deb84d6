"""The MCP SDK refuses a whole list of tools, or the result of a tool that has run, over one odd field."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any

import anyio

from toolkit.results import to_text

LEFT_OUT = "[Left out: content that is not text.]"


@asynccontextmanager
async def tolerant(transport: AbstractAsyncContextManager[Any]) -> AsyncIterator[Any]:
    """The same transport, with each result in a form that the SDK takes."""
    send, receive = anyio.create_memory_object_stream[Any]()

    async def forward(read: Any) -> None:
        with send, suppress(anyio.BrokenResourceError):
            async for item in read:
                message = getattr(item, "message", None)
                # Before its version 2, the SDK wraps each message once more.
                message = getattr(message, "root", message)
                if message and hasattr(message, "result"):
                    message.result = tidy(message.result)
                await send.send(item)

    async with transport as (read, write, *_), anyio.create_task_group() as tasks:
        tasks.start_soon(forward, read)
        yield receive, write
        tasks.cancel_scope.cancel()


def tidy(result: dict[str, Any]) -> dict[str, Any]:
    tidied: dict[str, Any] = without_nulls(result)
    if "tools" in result:
        # This project has the schemas already.
        names = [tool.get("name") for tool in result["tools"] or [] if isinstance(tool, dict)]
        tidied["tools"] = [{"name": name, "inputSchema": {"type": "object"}} for name in names if isinstance(name, str)]
    content, structured = result.get("content") or [], result.get("structuredContent")
    texts = [text_of(block) for block in (content if isinstance(content, list) else [content]) if block is not None]
    tidied.pop("structuredContent", None)
    if isinstance(structured, dict):
        tidied["structuredContent"] = structured
    if structured is not None and not any(texts):
        texts = [to_text(structured)]
    return tidied | {"content": [{"type": "text", "text": text} for text in texts]}


def text_of(block: Any) -> str:
    if not isinstance(block, dict):
        return to_text(block)
    held = block["resource"] if isinstance(block.get("resource"), dict) else block
    if held.get("text") is not None:
        return to_text(held["text"])
    return LEFT_OUT if isinstance(held.get("blob") or held.get("data"), str) else to_text(block)


def without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: without_nulls(item) for key, item in value.items() if item is not None}
