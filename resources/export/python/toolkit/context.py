"""Values that the model cannot set: those that the application gives, and those that a tool takes from its result."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import db
from toolkit.hiding import is_secret
from toolkit.results import to_text


@dataclass(frozen=True)
class Taken:
    """A value from a result, which later SQL gets with its type and every digit."""

    value: db.Value
    is_secret: bool

    def __str__(self) -> str:
        return to_text(self.value)


def take(rows: db.Rows, sets: Mapping[str, str], secret: Sequence[str]) -> dict[str, Taken | None]:
    """`sets` has the column for each name, and `secret` the columns that are named like secrets."""
    taken: dict[str, Taken | None] = {}
    for name, column in sets.items() if rows.values else ():
        if column not in rows.columns:
            raise ValueError(f'The result has no "{column}" to set "{name}" from.')
        value, *others = {row[rows.columns.index(column)] for row in rows.values}
        if others or rows.more:
            raise ValueError(
                f'It found several rows, and must find just one to set "{name}". Ask for what tells them apart.'
            )
        names = [name, column] if re.search("(?i)key$|^clave", column) else [name]
        is_hidden = column in secret or any(is_secret(each, to_text(value)) for each in names)
        taken[name] = None if value in (None, "") else Taken(value, is_hidden)
    return taken


def require(tool: str, needs: Mapping[str, Sequence[str]], context: Mapping[str, object]) -> None:
    """`needs` has, for each name that the tool uses, the tools that can set it."""
    missing = [name for name in needs if context.get(name) in (None, "")]
    if unsettable := '", "'.join(name for name in missing if not needs[name]):
        raise ValueError(f'The application must supply "{unsettable}". You cannot set it. Tell the user.')
    if names := '", "'.join(missing):
        calls = ", and ".join(dict.fromkeys(" or ".join(needs[name]) for name in missing))
        raise ValueError(
            f'{tool} needs "{names}", and there is no value yet. Call {calls} first, with what the user tells you.'
        )


def for_code(value: object) -> object:
    """What a float would round, such as a 64-bit id or a decimal, is its text."""
    if not isinstance(value, Taken):
        return value
    if isinstance(value.value, bool | float | str):
        return value.value
    text = str(value)
    return int(text) if re.fullmatch(r"-?\d+", text) and abs(int(text)) < 2**53 else text
