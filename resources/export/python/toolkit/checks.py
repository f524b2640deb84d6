"""The checks on a call. Each raises an error, which Strands gives to the model as the result."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import inf
from operator import getitem
from typing import Any, Literal

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.protocols import Validator
from strands import ToolContext
from strands.hooks import AfterToolCallEvent

import db
import settings
from toolkit.context import Taken, require, take
from toolkit.hiding import hide
from toolkit.results import fill, to_text, within_limits

Context = Mapping[str, str | int | float | bool | None]
Schema = dict[str, Any]


@dataclass
class Call:
    name: str
    arguments: dict[str, Any]
    # The call's own copy, so that what it sets counts only if it succeeds.
    context: dict[str, object]
    # The call runs only if each rule's `sql` returns a row.
    authorize: Sequence[dict[str, Any]]
    output: Schema | None
    sets: Mapping[str, str]
    secret: Sequence[str]

    def run(self, connection: db.Connection, sql: db.Statement, reals: Sequence[str] = ()) -> db.Rows:
        """:name is an argument, and $name a value of the context. `reals` keep their fraction in a division."""
        parameters = {}
        for token in db.parameter_names(sql):
            name = token[1:]
            if token[0] == ":":
                parameters[token] = to_sql(self.arguments.get(name), name in reals)
            else:
                require(self.name, {name: []}, self.context)
                value = self.context[name]
                parameters[token] = value.value if isinstance(value, Taken) else to_sql(value)
        return connection.run(sql, parameters)

    def take(self, rows: db.Rows) -> list[str]:
        """Puts the values of `sets` in the call's context, and returns the columns that held secrets."""
        taken = take(rows, self.sets, self.secret)
        self.context.update(taken)
        return [self.sets[name] for name, value in taken.items() if value and value.is_secret]

    def fill(self, template: str, rows: db.Rows) -> list[str]:
        return fill(template, rows, {name: to_sql(value) for name, value in self.arguments.items()})

    def check_authorized(self, connection: db.Connection) -> None:
        for rule in self.authorize:
            if not self.run(connection, rule["sql"], rule.get("reals", ())).values:
                raise ValueError(self.fill(rule.get("message") or "This call is not authorized.", db.Rows())[0])

    def check_output(self, value: object) -> None:
        # An error's message can quote the whole value, so only its rule is told.
        if rules := [f"{error.json_path} ({error.validator})" for error in find_errors(self.output or {}, value)]:
            raise ValueError(f"The result does not meet its output schema, so it was withheld: {', '.join(rules)}")


# True lets the call run. False denies it, and so does a text, which is the reason. None means that nobody was asked.
Approver = Callable[[Call], bool | str | None]


class Checks:
    """Those of one agent, and so of one conversation."""

    def __init__(self, context: Context, approve: Approver) -> None:
        self.context: dict[str, object] = dict(context)
        self.approve = approve
        self.running: dict[str, Call] = {}
        if missing := [name for name in settings.REQUIRED_CONTEXT if name not in context]:
            raise ValueError(f"The context lacks {', '.join(missing)}. Give the values of whoever is asking.")

    def admit(
        self,
        use: ToolContext,
        approval: Literal["never", "ask", "deny"],
        authorize: Sequence[dict[str, Any]] = (),
        output: Schema | None = None,
        input: Schema | None = None,
        optional: Sequence[str] = (),
        nullable: Sequence[str] = (),
        needs: Mapping[str, Sequence[str]] | None = None,
        sets: Mapping[str, str] | None = None,
        secret: Sequence[str] = (),
    ) -> Call:
        """`input` is the whole schema, where the model can only be offered a simpler one.

        A null that it refuses is left out if its name is in `optional`. The arguments in `nullable` keep theirs.
        context.py explains `needs`, `sets` and `secret`.
        """
        name, given = use.tool_use["name"], use.tool_use["input"]
        schema = input or use.agent.tool_registry.registry[name].tool_spec["inputSchema"]["json"]
        checked = deepcopy(given)
        leave_out_nulls(checked, find_errors(schema, given) if optional else [], optional)
        if errors := [f"{error.json_path}: {error.message}" for error in find_errors(schema, checked)]:
            raise ValueError(f"The arguments are not valid: {'; '.join(errors)}")
        if any(isinstance(value, float) and 2**53 <= abs(value) <= 2**63 for value in given.values()):
            raise ValueError("A number is too large to be passed exactly. Write it as a plain integer.")
        known = schema.get("properties", {})
        # An unknown argument beside a missing one is probably that one misnamed, and SQL would take NULL for it.
        if given.keys() - known.keys() and known.keys() - given.keys():
            raise ValueError(f"The arguments are not valid. The known keys are: {', '.join(known)}.")
        defaults = {key: shape.get("default") for key, shape in known.items() if isinstance(shape, dict)}
        arguments = {key: value for key, value in defaults.items() if value is not None} | checked
        arguments |= {key: None for key in nullable if key in given and key not in checked}
        require(name, needs or {}, self.context)
        call = Call(name, arguments, dict(self.context), authorize, output, sets or {}, secret)
        if authorize:
            # No lock is held while a person is asked, so each tool checks this again where it acts.
            with db.transaction(writes=False) as connection:
                call.check_authorized(connection)
        if approval == "deny":
            raise ValueError(f"The tool {name} is never allowed to run.")
        answer = approval == "never" or self.approve(call)
        if answer is None:
            raise ValueError(f"The tool {name} needs the user's approval, and none was given.")
        if answer is not True:
            raise ValueError("The user denied this call." + (f" Their reason: {answer}" if answer else ""))
        self.running[use.tool_use["toolUseId"]] = call
        return call

    def keep_values(self, event: AfterToolCallEvent) -> None:
        """A hook. A call that has succeeded has also committed, so later calls may have what it set."""
        call = self.running.pop(event.tool_use["toolUseId"], None)
        if call and event.result["status"] == "success":
            self.context.update({name: value for name, value in call.context.items() if name in call.sets})

    def clean_result(self, event: AfterToolCallEvent) -> None:
        """A hook. An error may quote a secret, and models refuse an empty result."""
        for block in event.result["content"]:
            if "text" in block and event.result["status"] == "error":
                block["text"] = within_limits([hide(block["text"], self.context, environment=True)])
            if "text" in block and not block["text"].strip():
                block["text"] = "(no output)"


def to_sql(value: object, is_real: bool = False) -> db.Value:
    if isinstance(value, list | dict) or (isinstance(value, bool) and not is_real):
        return db.to_value(value)
    if isinstance(value, float) or (is_real and isinstance(value, int) and abs(value) < 2**53):
        return int(value) if not is_real and value % 1 == 0 and abs(value) < 2**53 else float(value)
    return int(value) if isinstance(value, int) else None if value is None else to_text(value)


def find_errors(schema: Schema, value: object) -> list[ValidationError]:
    """Every schema here is 2020-12, whichever draft it names."""
    keywords = {"pattern": check_pattern, "format": check_format, "multipleOf": check_multiple}
    strict = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
    return list(strict({key: rule for key, rule in schema.items() if key != "$schema"}).iter_errors(value))


def leave_out_nulls(value: Any, errors: Iterable[ValidationError], names: Sequence[str]) -> None:
    for error in errors:
        leave_out_nulls(value, error.context or [], names)
        path = list(error.absolute_path)
        if error.instance is None and path and path[-1] in names:
            reduce(getitem, path[:-1], value).pop(path[-1], None)


def check_multiple(validator: Validator, step: float, value: Any, _schema: Schema) -> Iterator[ValidationError]:
    """In decimal, as the numbers were written: in binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and (abs(value) == inf or Fraction(str(value)) % Fraction(str(step))):
        yield ValidationError(f"is not a multiple of {step}")


def check_pattern(_validator: object, pattern: str, value: object, _schema: Schema) -> Iterator[ValidationError]:
    r"""In a JSON Schema, \d and \w are ASCII, and $ does not match before a last line break."""
    strict = re.sub(r"(\\.|\[(?:\\.|[^\]\\])*\])|\$", lambda match: match[1] or r"\Z", pattern)
    if isinstance(value, str) and not re.search(strict, value, re.ASCII):
        yield ValidationError(f"does not match {pattern:.300}")


def check_format(validator: Validator, name: str, value: Any, _schema: Schema) -> Iterator[ValidationError]:
    """jsonschema lacks some formats, and is loose with others: any text with an @ is an email to it."""
    is_valid = validator.evolve(schema=settings.FORMATS.get(name, {})).is_valid(value)
    if not is_valid or (name == "regex" and not FormatChecker().conforms(value, name)):
        yield ValidationError(f"is not in the format {name}")
