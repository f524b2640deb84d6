"""Fills in the variables that an entry's `env`, arguments, address and headers name."""

import os
import re
from collections.abc import Mapping

import settings

# A tool's `env` changes this process's variables, and must not feed on itself.
_AT_START = dict(os.environ)


def fill_in(template: str) -> str:
    """${NAME} takes a variable, ${AGENT_DB} is always this project's database, and $${NAME} is that text itself."""
    known = {**os.environ, **_AT_START, "AGENT_DB": settings.DATABASE}

    def variable(match: re.Match[str]) -> str:
        escaped, name = match.groups()
        if not escaped and name not in known:
            raise RuntimeError(f"It needs the variable {name}, which is not set")
        return match[0][1:] if escaped else known[name]

    return re.sub(r"\$(\$?)\{([A-Za-z_]\w*)\}", variable, template)


def fill_all(templates: Mapping[str, str]) -> dict[str, str]:
    return {name: fill_in(template) for name, template in templates.items()}
