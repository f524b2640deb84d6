"""What every kind of tool has."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

from db import Value, parameters_of
from toolkit.hiding import HIDDEN, pattern_for, secrets_in_context, secrets_in_environment
from toolkit.schemas import Schema, flaws_of, list_flaws, types_of
from toolkit.text import to_json

Context = Mapping[str, str | int | float | bool | None]

MAX_EXACT_INTEGER = 2**53 - 1


class Refusal(Exception):
    """Its text goes to the model as it is, in an error result."""


@dataclass(kw_only=True)
class Authorize:
    """The call runs only if the query returns a row."""

    sql: str
    message: str | None = None
    # The arguments that it divides: SQLite would drop the fraction between two integers.
    reals: Sequence[str] = ()


@dataclass(kw_only=True)
class Tool(ABC):
    is_code: ClassVar[bool] = False

    name: str
    description: str
    input: Schema
    approval: Literal["never", "ask", "deny"]
    enabled: bool = True
    authorize: Authorize | None = None
    output: Schema | None = None
    # For a model that cannot take `input` as it is. Calls are still checked against `input`.
    offered_input: Schema | None = None

    @abstractmethod
    def run(self, call: "Call") -> str:
        """The text for the model. The call has passed every check."""

    def statements(self) -> list[str]:
        """The SQL in which a $name needs a value."""
        return [self.authorize.sql] if self.authorize else []

    def after_failure(self) -> str:
        return "What it had already done stands." if self.is_code else "Nothing was changed."

    def check_output(self, *values: object) -> None:
        for value in values:
            if self.output and (flaws := flaws_of(self.output, value, "The result")):
                withheld = f"The result of {self.name} does not meet its output schema, so it was withheld."
                raise Refusal(f"{withheld} {self.after_failure()}\n{list_flaws(flaws)}")


@dataclass
class Call:
    tool: Tool
    given: dict[str, Any]
    context: Context

    def __post_init__(self) -> None:
        if isinstance(self.given, dict) and not self.tool.is_code:
            shapes = self.tool.input.get("properties", {})
            self.given = {name: _exact(value, shapes.get(name)) for name, value in self.given.items()}

    @property
    def arguments(self) -> dict[str, Any]:
        """What the model gave, over the schema's defaults."""
        properties = self.tool.input.get("properties", {}).items()
        defaults = {name: schema.get("default") for name, schema in properties if isinstance(schema, dict)}
        return {name: value for name, value in defaults.items() if value is not None} | self.given

    def argument(self, name: str) -> Value:
        return _sql_value(self.arguments.get(name))

    def bind(self, sql: str, reals: Sequence[str]) -> dict[str, Value]:
        """:name is an argument, and $name a value of the context."""
        arguments = {name: _sql_value(value, name in reals) for name, value in self.arguments.items()}
        sources = {":": arguments, "$": {name: _sql_value(value) for name, value in self.context.items()}}
        return {name: sources[name[0]].get(name[1:]) for name in parameters_of(sql)}

    def hide(self, text: str) -> str:
        """Comes before any cut, which could leave half a secret."""
        return self._secrets.sub(HIDDEN, text)

    def hide_in(self, value: object) -> object:
        if isinstance(value, dict):
            return {key: self.hide_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.hide_in(item) for item in value]
        return self.hide(value) if isinstance(value, str) else value

    @cached_property
    def _secrets(self) -> re.Pattern[str]:
        return pattern_for(secrets_in_context(self.context) + (secrets_in_environment() if self.tool.is_code else []))


def _exact(value: object, shape: object) -> object:
    """A model may send a 64-bit id as text, so that nothing on the way rounds it."""
    if isinstance(value, str) and re.fullmatch(r"-?[1-9][0-9]{15,18}", value) and abs(int(value)) > MAX_EXACT_INTEGER:
        return int(value) if {"integer", "number"} & set(types_of(shape)) else value
    return value


def _sql_value(value: object, is_real: bool = False) -> Value:
    if isinstance(value, int) and abs(value) > MAX_EXACT_INTEGER:
        return value if -(2**63) <= value < 2**63 else float(value)
    if isinstance(value, int | float):
        return int(value) if not is_real and abs(value) <= MAX_EXACT_INTEGER and value == int(value) else float(value)
    return value if value is None or isinstance(value, str) else to_json(value)
