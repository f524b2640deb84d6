"""Runs a Strands @tool function from a file of your own."""

import asyncio
import inspect
import json
import os
import sys
from contextlib import redirect_stdout, suppress
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from strands.tools.decorator import DecoratedFunctionTool

import settings
from toolkit.checks import Call
from toolkit.context import for_code
from toolkit.external import authorized, expand_all, finish

# One loop for all calls, so that a client made in one call still works in the next.
LOOP = asyncio.new_event_loop()


def run_code(call: Call, file: str, name: str, env: dict[str, str] | None = None) -> str:
    async def invoke(function: DecoratedFunctionTool[..., Any]) -> Any:
        use: Any = {"toolUseId": "call", "name": name, "input": call.arguments}
        context = {key: for_code(value) for key, value in call.context.items()}
        return [event async for event in function.stream(use, {**context, "agent": None})][-1]["tool_result"]

    os.environ.update(expand_all(env))
    with redirect_stdout(sys.stderr):
        function = load_tools(settings.FOLDER / file)[name]
        with authorized(call):
            result = LOOP.run_until_complete(invoke(function))
    text = "\n".join(
        json.dumps(block["json"], ensure_ascii=False, default=str)
        if "json" in block
        else block.get("text", f"[{', '.join(block)} content left out]")
        for block in result["content"]
    )
    if result["status"] == "error":
        raise ValueError(text)
    structured = None
    if inspect.signature(function).return_annotation not in (str, "str"):
        with suppress(ValueError):
            structured = json.loads(text)
    return finish(call, text, structured)


@cache
def load_tools(file: Path) -> dict[str, DecoratedFunctionTool[..., Any]]:
    # The code may have a db.py or a settings.py of its own. This project's are imported by now, and give up the name.
    for sibling in file.parent.iterdir():
        if (settings.FOLDER / f"{sibling.stem}.py").exists():
            sys.modules.pop(sibling.stem, None)
    sys.path.insert(0, str(file.parent))
    spec = spec_from_file_location(file.stem, file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return {value.tool_name: value for value in vars(module).values() if isinstance(value, DecoratedFunctionTool)}
