"""The command line: questions in, and their answers out, as one conversation."""

import argparse
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import TextIO

from strands import Agent

import settings
from toolkit.checks import Approver, Call, Context
from toolkit.results import to_text


def run(create_agent: Callable[[Context, Approver], Agent], context: Context) -> None:
    """Exits with 0 if every question got a full answer, 1 if not, and 2 for a wrong call."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(description="Asks the agent each question, in one conversation.")
    parser.add_argument("question", nargs="*", default=["-"], help="- or no question reads them from standard input")
    parser.add_argument("--approve", action="store_true", help="approve each call that would ask")
    parser.add_argument("--messages", action="store_true", help="print agent.messages in place of the answers")
    secrets = [f"{name}={os.environ.get(variable, '')}" for name, variable in settings.CONTEXT_VARIABLES.items()]
    parser.add_argument("--set", action="append", default=secrets, metavar="NAME=VALUE", help="set a context value")
    options = parser.parse_intermixed_args()
    if not all(map(str.strip, options.question)):
        parser.error("the question is empty")
    try:
        context = {**context, **dict(map(parse_assignment, options.set))}
    except ValueError as error:
        parser.error(str(error))
    try:
        agent = create_agent(context, (lambda _: True) if options.approve else ask)
    except Exception as error:
        sys.exit(escape_controls(str(error)))
    is_typed = "-" in options.question and sys.stdin.isatty()
    # Whoever types must see the answers, even when the messages go to a file.
    out = sys.stdout if not options.messages else sys.stderr if is_typed else io.StringIO()
    questions = (each for given in options.question for each in (read_questions() if given == "-" else [given]))
    try:
        answered = [take_turn(agent, question, out) for question in questions]
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        if options.messages:
            print(agent.messages)
    if not (answered or is_typed):
        parser.error("there is no question, as an argument or on standard input")
    sys.exit(0 if all(answered) else 1)


def read_questions() -> Iterator[str]:
    if sys.stdin.isatty():
        print("Write a question on each line. /exit ends the conversation.", file=sys.stderr)
    elif isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    while True:
        if sys.stdin.isatty():
            print("> ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not line or line.strip() == "/exit":
            return
        if line.strip():
            yield line.strip()


def take_turn(agent: Agent, question: str, out: TextIO) -> bool:
    """Whether it ended in a full answer. If not, the conversation can still go on."""
    try:
        result = agent(question)
        print(escape_controls(str(result).strip()), file=out, flush=True)
        if result.stop_reason in ("end_turn", "stop_sequence"):
            return True
        print(f"The turn ended with no full answer: {result.stop_reason}.", file=sys.stderr)
    except Exception as error:
        print(escape_controls(str(error)), file=sys.stderr)
    return False


def ask(call: Call) -> bool | str | None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        print(f"{call.name} was denied: there is no terminal to ask in. --approve allows it.", file=sys.stderr)
        return None
    print(escape_controls(f"{call.name}({to_text(call.arguments)}) needs your approval."), file=sys.stderr)
    print("Approve? [y]es, [N]o, or a reason to deny: ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip()
    return answer.lower() in ("y", "yes", "s", "si", "sí") or (answer.lower() not in ("n", "no") and answer)


def parse_assignment(text: str) -> tuple[str, str | float | bool | None]:
    """A value keeps its type: SQLite ranks any text above any number, so "1" would pass `$level >= 5`."""
    name, sign, value = text.partition("=")
    # With a misspelt name, the agent would run as the trial user.
    if not sign or (settings.KNOWN_CONTEXT is not None and name not in settings.KNOWN_CONTEXT):
        raise ValueError(f'--set takes NAME=VALUE, and there is no context value named "{name}"')
    kind = settings.CONTEXT_TYPES.get(name, "string")
    if kind == "id" and re.fullmatch(r"0|-?[1-9][0-9]{0,14}", value):
        return name, int(value)
    if kind in ("string", "id") or not value:
        return name, value or None
    if kind == "boolean" and value.lower() in ("true", "false", "1", "0"):
        return name, value.lower() in ("true", "1")
    if kind == "number" and re.fullmatch(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?", value) and abs(float(value)) < 2**53:
        return name, float(value) if float(value) % 1 else int(float(value))
    raise ValueError(f"{name} takes a {kind}")


def escape_controls(text: str) -> str:
    """A terminal would obey the escapes in a model's text or a row."""
    return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda m: f"\\u{ord(m[0]):04x}", text)
