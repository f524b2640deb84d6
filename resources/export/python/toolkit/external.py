"""What your own code and MCP servers have in common."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import db
import settings
from toolkit.checks import Call, to_sql
from toolkit.hiding import hide
from toolkit.results import within_limits

# A tool's `env` changes this process's variables, and must not feed on itself.
AT_START = dict(os.environ)
REFERENCE = re.compile(r"\$\$\{[^}]*\}|\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^{}]*))?\}")


def expand(template: str) -> str:
    """${NAME} or ${NAME:-default} takes a variable, ${AGENT_DB} is this project's database, and $$ keeps the text."""
    known = {**os.environ, **AT_START, "AGENT_DB": settings.DATABASE}

    def fill(match: re.Match[str]) -> str:
        name, default = match.groups()
        if not name:
            return match[0][1:]
        if name not in known and default is None:
            raise ValueError(f"The tool needs the variable {name}, which is not set.")
        return known.get(name) or default or ""

    text = REFERENCE.sub(fill, template)
    # After a scheme of the template's own, as in postgresql+psycopg://, a URL goes without its own.
    return re.sub("(?<=://)postgres(ql)?://", "", text)


def expand_all(templates: dict[str, str] | None) -> dict[str, str]:
    return {name: expand(template) for name, template in (templates or {}).items()}


@contextmanager
def authorized(call: Call) -> Iterator[None]:
    """Our write lock would shut out the code's own connection, so such calls take turns by another lock."""
    if not call.authorize:
        yield
        return
    with db.code_lock():
        with db.transaction(writes=True) as connection:
            call.check_authorized(connection)
        yield


def to_rows(result: object, fields: Iterable[str]) -> db.Rows:
    """An object is a row, and a list of them is several. A result with none of the fields has no row."""
    objects = [each for each in (result if isinstance(result, list) else [result]) if isinstance(each, dict)]
    columns = [field for field in fields if any(field in each for each in objects)]
    return db.Rows(columns, [tuple(to_sql(each.get(field)) for field in columns) for each in objects if columns])


def finish(call: Call, text: str, structured: object = None) -> str:
    result = structured
    if call.sets and result is None:
        with suppress(ValueError):
            result = json.loads(text)
    call.take(to_rows(result, call.sets.values()))
    text = hide(text, call.context, environment=True)
    call.check_output(text if structured is None else structured)
    return within_limits([text])
