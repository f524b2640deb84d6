"""Values and hints, as the model reads them."""

import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal

from db import Value


def number_text(number: float) -> str:
    """As JSON writers in JavaScript do it: 8.0 is 8, and only extremes have an exponent."""
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    digits = Decimal(repr(number)).normalize()
    return format(digits, "f" if number == 0 or 1e-6 <= abs(number) < 1e21 else "e")


def value_text(value: Value) -> str:
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    if isinstance(value, float):
        return number_text(value)
    return "null" if value is None else str(value)


def to_json(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{to_json(key)}:{to_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(to_json, value)) + "]"
    if isinstance(value, float) and math.isfinite(value):
        return number_text(value)
    return json.dumps(value_text(value) if isinstance(value, bytes | float) else value, ensure_ascii=False)


def count(amount: float, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def shorten(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def did_you_mean(word: str, candidates: Sequence[str]) -> str:
    """A sentence that names the candidate of which the word is a likely slip, or nothing."""
    if not candidates or len(word) > 200:
        return ""
    typed = _fold(word)
    nearest = min(candidates, key=lambda name: _distance(typed, _fold(name)))
    if _distance(typed, _fold(nearest)) <= max(1 if len(word) < 4 else 2, len(word) // 3):
        return f' Did you mean "{nearest}"?'
    longer = [name for name in candidates if _fold(name).startswith(typed) or _fold(name).endswith(typed)]
    return f' Did you mean "{longer[0]}"?' if longer and len(word) > 1 else ""


def _fold(name: str) -> str:
    return re.sub(r"[_\-\s]", "", name.lower())


def _distance(left: str, right: str) -> int:
    above = list(range(len(right) + 1))
    for line, letter in enumerate(left, 1):
        row = [line]
        for at, other in enumerate(right):
            row.append(min(row[at] + 1, above[at + 1] + 1, above[at] + (letter != other)))
        above = row
    return above[-1]
