"""Context values that come as text. SQLite ranks any text above any number, so "1" would pass `$level >= 5`."""

import os
import re


def typed_like(like: object, name: str, text: str) -> str | int | float | bool:
    """Reads the text as a value of the same type as `like`. An empty one stands for no value."""
    if not text or not isinstance(like, int | float):
        return text
    if not isinstance(like, bool):
        return _number(name, text)
    if text.lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"{name} takes true or false.")
    return text.lower() in ("true", "1")


def number_in(variable: str) -> int | float | None:
    """The number in an environment variable, if that is set."""
    text = os.environ.get(variable)
    return _number(variable, text) if text else None


def _number(name: str, text: str) -> int | float:
    if not re.fullmatch(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", text, re.ASCII) or abs(float(text)) >= 2**53:
        raise ValueError(f"{name} takes a number below 2^53.")
    number = float(text)
    return int(number) if number.is_integer() else number
