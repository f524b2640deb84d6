"""The command line: one question in, and its answer out."""

import argparse
import io
import re
import sys
from collections.abc import Callable
from functools import partial

from strands import Agent
from strands.types.exceptions import MaxTokensReachedException

import settings
from toolkit.checks import Approver
from toolkit.context import typed_like
from toolkit.text import to_json
from toolkit.tool import Call, Context


def run(create_agent: Callable[[Context, Approver], Agent], trial_context: Context) -> int:
    """Returns the exit status: 0 for a full answer, and 1 for none."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parse_options(trial_context)
    context = {**trial_context, **dict(options.set)}
    try:
        agent = create_agent(context, (lambda _: True) if options.approve else ask)
    except Exception as error:
        return _fail(f"The agent could not be set up: {error}")
    problem = None
    try:
        result = agent(options.question)
        if not options.messages:
            print(_inert(str(result).strip()))
        if result.stop_reason not in ("end_turn", "stop_sequence"):
            problem = f"The turn ended with no full answer: {result.stop_reason}."
    except MaxTokensReachedException:
        problem = "The reply was cut off. Raise max_tokens in main.py."
    except Exception as error:
        problem = f"The model call failed: {error}"
    if options.messages:
        print(agent.messages)
    return _fail(problem) if problem else 0


def ask(call: Call) -> bool | str | None:
    """Asks in the terminal, if there is one."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        print(f"{call.tool.name} was denied: there is no terminal to ask in. --approve allows it.", file=sys.stderr)
        return None
    print(_inert(f"{call.tool.name}({to_json(call.arguments)}) needs your approval."), file=sys.stderr)
    print("Approve? [y]es, [N]o, or a reason to deny: ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip()
    if answer.lower() in ("y", "yes", "s", "si", "sí"):
        return True
    return False if answer.lower() in ("", "n", "no") else answer


def _parse_options(trial_context: Context) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Asks the agent one question.")
    parser.add_argument("question")
    parser.add_argument("--approve", action="store_true", help="approve each call that would ask")
    parser.add_argument("--messages", action="store_true", help="print agent.messages in place of the answer")
    assignment = partial(_assignment, trial_context)
    parser.add_argument(
        "--set", action="append", default=[], type=assignment, metavar="NAME=VALUE", help="set a context value"
    )
    options = parser.parse_args()
    if not options.question.strip():
        parser.error("the question is empty")
    return options


def _assignment(trial_context: Context, text: str) -> tuple[str, str | int | float | bool]:
    name, sign, value = text.partition("=")
    if not name or not sign:
        raise argparse.ArgumentTypeError(f'it takes NAME=VALUE, but got "{text}"')
    # With a misspelt name, the agent would run as the trial user.
    if settings.KNOWN_CONTEXT is not None and name not in settings.KNOWN_CONTEXT:
        raise argparse.ArgumentTypeError(f'there is no context value named "{name}", and no tool reads one')
    try:
        return name, typed_like(0 if name in settings.SECRET_NUMBERS else trial_context.get(name), name, value)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _fail(problem: str) -> int:
    print(_inert(problem), file=sys.stderr)
    return 1


def _inert(text: str) -> str:
    """Terminal escapes from a model or a row are shown, never obeyed."""
    return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda m: f"\\u{ord(m[0]):04x}", text)
