"""Turns rows into the text of a result."""

import re
from collections.abc import Callable

import settings
from db import Rows, Value
from toolkit.text import to_json, value_text

_FIELD = re.compile(r"""\{\{([^{}\s"'][^{}"'\n]*)\}\}|\{([^{}\s"'][^{}"'\n]*)\}""")


def uses_columns(template: str, rows: Rows) -> bool:
    return any((escaped or name) in rows.columns for escaped, name in _FIELD.findall(template))


def fill(template: str, rows: Rows, argument: Callable[[str], Value]) -> list[str]:
    """One line for each row, or one in all when there is none. {name} is a column, else an argument."""

    def line(row: tuple[Value, ...]) -> str:
        def field(match: re.Match[str]) -> str:
            escaped, name = match.groups()
            if escaped:
                return "{" + escaped + "}"
            return value_text(row[rows.columns.index(name)] if row and name in rows.columns else argument(name))

        return _FIELD.sub(field, template)

    return [line(row) for row in rows.values or [()]]


def json_lines(rows: Rows) -> list[str]:
    """An object for each row. A column's name that is taken gets a number."""
    keys: list[str] = []
    for column in rows.columns:
        names = [column, *(f"{column}_{number}" for number in range(2, len(keys) + 2))]
        keys.append(next(name for name in names if name not in keys))
    return [to_json(dict(zip(keys, row, strict=True))) for row in rows.values]


def json_list(lines: list[str]) -> str:
    return "[" + ",\n".join(lines) + "]"


def fits(text: str) -> bool:
    return len(_utf8(text)) <= settings.MAX_RESULT_BYTES


def within_limits(lines: list[str], more: bool = False, join: Callable[[list[str]], str] = "\n".join) -> str:
    """As many whole lines as fit, and a notice when anything is left out."""
    if not more and fits(join(lines)):
        return join(lines)
    room = max(settings.MAX_RESULT_BYTES - len(_notice(f"the first {len(lines)} rows are shown, at least")), 0)
    kept = used = 0
    for line in lines:
        used += len(_utf8(line)) + 2
        kept += used <= room
    if kept == 0:
        return _utf8(join(lines))[:room].decode(errors="ignore") + _notice("its beginning is shown")
    return join(lines[:kept]) + _notice("the first row is shown" if kept == 1 else f"the first {kept} rows are shown")


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _notice(shown: str) -> str:
    return f"\n[Result cut: only {shown}. Ask for less to see the rest.]"
