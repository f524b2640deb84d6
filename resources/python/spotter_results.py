"""What a tool of any framework is to the runner, and how its result is read."""

from __future__ import annotations

import base64
import json
import re
import traceback
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from spotter_sources import loaded_files

#: CallReply, in src/tools/code/runner-api.ts.
Reply = dict[str, object]

#: Kinds of block whose bytes would be noise as text.
MEDIA = re.compile(r"(image|file|audio|video|document|media|input_(image|file|audio))(_|$)")
PAYLOADS = {"data", "base64", "source", "url", "image_url", "file_id", "image", "video", "document", "file"}


class Tool(Protocol):
    #: FoundTool, in src/core/ports/tool-host.ts.
    spec: dict[str, Any]
    #: The user's own code.
    function: Callable[..., Any]

    def call(self, arguments: dict[str, Any], context: dict[str, object]) -> Reply | Awaitable[Reply]: ...


def leave_out(tool: Tool, reason: str) -> None:
    name = tool.spec["name"]
    tool.spec = {"name": name, "input": {}, "flaw": f"The tool {name} is left out. {reason}"}


def content_of(content: object) -> Reply:
    """The text and images of content blocks, as Strands or LangChain writes them."""
    texts, images = [], []
    for block in content if isinstance(content, list) else [content]:
        if (image := image_in(block)) is None:
            texts.append(text_of(block))
        else:
            images.append(image)
    return {"text": "\n".join(texts), "images": images}


def media_kind(block: dict[str, Any]) -> str | None:
    """A block has a type, or is Converse's, whose key is its kind."""
    kind = str(block.get("type", next(iter(block), "")))
    return kind if MEDIA.match(kind) and PAYLOADS.intersection(block) else None


def text_of(block: object) -> str:
    if not isinstance(block, dict):
        return str(block)
    if "text" in block:
        return str(block["text"])
    if kind := media_kind(block):
        return f"[Left out: {kind} content. Only text, and images given as bytes, reach the model.]"
    return json.dumps(block.get("json", block), ensure_ascii=False, default=str)


def image_in(block: object) -> str | None:
    """In base64. None for an image at an address, which is never fetched."""
    if not isinstance(block, dict) or not (kind := media_kind(block)):
        return None
    if "image" not in f"{kind} {block.get('mime_type')}":
        return None
    data = at(block, "image", "source", "bytes") or at(block, "source", "data") or at(block, "base64")
    data = data or at(block, "data")
    if isinstance(data, bytes | bytearray | memoryview):
        return base64.b64encode(data).decode()
    if isinstance(data, str):
        return data
    address = str(at(block, "image_url", "url") or at(block, "image_url") or at(block, "url"))
    header = re.match(r"data:[^,]*;base64,", address)
    return address[header.end() :] if header else None


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def failure_of(error: Exception) -> Reply:
    print_trace(error)
    return {"failed": True, "text": f"{type(error).__name__}: {error}"[:4000]}


def print_trace(error: BaseException) -> None:
    """Begins at the user's own code."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename not in loaded_files:
        trace = trace.tb_next
    traceback.print_exception(type(error), error, trace)
