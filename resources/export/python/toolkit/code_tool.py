"""A Strands @tool function from a file of your own, behind the same checks as the other tools."""

import asyncio
import importlib.util
import inspect
import json
import os
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from strands.tools.decorator import DecoratedFunctionTool

import settings
from toolkit.authorize import authorized_turn
from toolkit.results import within_limits
from toolkit.tool import Call, Tool
from toolkit.variables import fill_all

Function = DecoratedFunctionTool[..., Any]

# One loop for all calls, so that a client made in one call still works in the next.
_loop = asyncio.new_event_loop()


@dataclass(kw_only=True)
class CodeTool(Tool):
    is_code = True

    file: str
    function: str
    env: dict[str, str] = field(default_factory=dict)

    def run(self, call: Call) -> str:
        os.environ.update(fill_all(self.env))
        with redirect_stdout(sys.stderr):
            function = _load(settings.FOLDER / self.file)[self.function]
            with authorized_turn(call):
                result = _loop.run_until_complete(_result_of(function, call))
        text = "\n".join(map(_block_text, result["content"]))
        if result["status"] == "error":
            raise RuntimeError(text)
        structured: object = text
        if inspect.signature(function).return_annotation not in (str, "str"):
            with suppress(ValueError):
                structured = json.loads(text)
        self.check_output(call.hide_in(structured))
        return within_limits([call.hide(text)])


async def _result_of(function: Function, call: Call) -> Mapping[str, Any]:
    use: Any = {"toolUseId": "call", "name": function.tool_name, "input": call.arguments}
    events = [event async for event in function.stream(use, {**call.context, "agent": None})]
    result: Mapping[str, Any] | None = events[-1].get("tool_result")
    if result is None:
        raise RuntimeError("The tool raised an interrupt, which cannot be resumed here")
    return result


def _block_text(block: Mapping[str, Any]) -> str:
    if "json" in block:
        return json.dumps(block["json"], ensure_ascii=False, default=str)
    return str(block.get("text", f"[{', '.join(block)} content left out]"))


@cache
def _load(file: Path) -> dict[str, Function]:
    # The code may have a db.py or a settings.py of its own. This project's are imported by now, and give up the name.
    for sibling in file.parent.iterdir():
        if (settings.FOLDER / f"{sibling.stem}.py").exists():
            sys.modules.pop(sibling.stem, None)
    sys.path.insert(0, str(file.parent))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return {value.tool_name: value for value in vars(module).values() if isinstance(value, DecoratedFunctionTool)}
