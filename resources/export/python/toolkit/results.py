"""Turns rows into the text of a result."""

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from itertools import accumulate

import settings
from db import Rows

FIELD = re.compile(r"""\{\{([^{}\s"'][^{}"'\n]*)\}\}|\{([^{}\s"'][^{}"'\n]*)\}""")


def to_text(value: object) -> str:
    if isinstance(value, float) and math.isfinite(value):
        # 8.0 is 8, and only extremes have an exponent.
        return format(Decimal(repr(value)).normalize(), "f" if value == 0 or 1e-6 <= abs(value) < 1e21 else "e")
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    if value is None or isinstance(value, int | float | list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return str(value)


def fill(template: str, rows: Rows, arguments: Mapping[str, object]) -> list[str]:
    """One line for each row, or one in all when there is none. {name} is a column, else an argument."""

    def line(values: Mapping[str, object]) -> str:
        return FIELD.sub(lambda match: match[0][1:-1] if match[1] else to_text(values.get(match[2])), template)

    return [line({**arguments, **to_object(rows.columns, row)}) for row in rows.values or [()]]


def to_object(columns: list[str], row: tuple[object, ...]) -> dict[str, object]:
    """A column's name that is taken gets a number."""
    result: dict[str, object] = {}
    for column, value in zip(columns, row, strict=False):
        names = [column, *(f"{column}_{number}" for number in range(2, len(result) + 2))]
        result[next(name for name in names if name not in result)] = value
    return result


def json_lines(rows: Rows) -> list[str]:
    def member(key: str, value: object) -> str:
        is_text = isinstance(value, str | bytes) or value in (math.inf, -math.inf)
        quoted = json.dumps(to_text(value), ensure_ascii=False) if is_text else to_text(value)
        return f"{json.dumps(key, ensure_ascii=False)}:{quoted}"

    return ["{" + ",".join(member(*item) for item in to_object(rows.columns, row).items()) + "}" for row in rows.values]


def within_limits(lines: list[str], more: bool = False, *, as_list: bool = False) -> str:
    """As many whole lines as fit, and a notice when anything is left out."""

    def join(kept: list[str]) -> str:
        return "[" + ",\n".join(kept) + "]" if as_list else "\n".join(kept)

    whole = join(lines).encode(errors="replace")
    if not more and len(whole) <= settings.MAX_RESULT_BYTES:
        return join(lines)
    notice = "\n[Result cut: only {}. Ask for less to see the rest.]".format
    room = max(settings.MAX_RESULT_BYTES - len(notice(f"the first {len(lines)} rows are shown, at least")), 0)
    kept = sum(size <= room for size in accumulate(len(line.encode(errors="replace")) + 2 for line in lines))
    if kept == 0:
        return whole[:room].decode(errors="ignore") + notice("its beginning is shown")
    return join(lines[:kept]) + notice("the first row is shown" if kept == 1 else f"the first {kept} rows are shown")
