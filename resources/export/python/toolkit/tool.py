"""What every kind of tool has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from db import Value, parameters_of
from toolkit.schemas import Schema, flaws_of, list_flaws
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


@dataclass(kw_only=True)
class Tool(ABC):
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
        return "Nothing was changed."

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

    @property
    def arguments(self) -> dict[str, Any]:
        """What the model gave, over the schema's defaults."""
        properties = self.tool.input.get("properties", {}).items()
        defaults = {name: schema.get("default") for name, schema in properties if isinstance(schema, dict)}
        return {name: value for name, value in defaults.items() if value is not None} | self.given

    def argument(self, name: str) -> Value:
        return _sql_value(self.arguments.get(name))

    def bind(self, sql: str) -> dict[str, Value]:
        """:name is an argument, and $name a value of the context."""
        sources = {":": self.arguments, "$": self.context}
        return {name: _sql_value(sources[name[0]].get(name[1:])) for name in parameters_of(sql)}


def _sql_value(value: object) -> Value:
    if isinstance(value, int | float):
        return int(value) if abs(value) <= MAX_EXACT_INTEGER and value == int(value) else float(value)
    return value if value is None or isinstance(value, str) else to_json(value)
