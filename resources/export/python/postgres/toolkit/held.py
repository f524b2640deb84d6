"""Holds the model's SQL to some tables and rows. A WITH query from query.json stands in for each table."""

import json
import re
from itertools import accumulate
from typing import Any

import db
import settings
from toolkit.checks import Call

COVER = (settings.FOLDER / "toolkit/held.sql").read_text("utf-8")
TOKEN = re.compile(
    r"""((?:\s|--[^\n\r]*|/\*.*?\*/)*)([eE]'(?:[^'\\]|\\.|'')*'|(?:'[^']*')+|(?:"[^"]*")+"""
    r"""|(\$(?:[A-Za-z_\x80-\U0010ffff][\w\x80-\U0010ffff]*)?\$).*?\3"""
    r"""|[A-Za-z_\x80-\U0010ffff][\w$\x80-\U0010ffff]*|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|\S|\Z)""",
    re.DOTALL | re.ASCII,
)


def split_tokens(sql: str) -> list[str]:
    """One space stands for the comments and line breaks before a token, so the server can read them no other way."""
    tokens = [" " * bool(space) + text for space, text, _ in TOKEN.findall(sql) if text]
    while tokens and tokens[-1].strip(" ") == ";":
        tokens.pop()
    texts = [token.lstrip(" ") for token in tokens]
    depths = list(accumulate((text == "(") - (text == ")") for text in texts))
    if not texts or min(depths) < 0 or depths[-1] or {"'", '"', "$", ";"} & set(texts):
        raise ValueError("Give one SELECT, with no parameters, and with every quote and bracket closed.")
    return tokens


def read_held(call: Call, connection: db.Connection, tokens: list[str], rules: dict[str, Any]) -> db.Rows:
    [(query, has_only)] = connection.send(COVER, [json.dumps(tokens), json.dumps(rules["listed"])]).values
    if has_only:
        raise ValueError("ONLY cannot be used on that table here. Leave it out.")
    # Only a query that can neither fail nor stall on a row may be merged with the rule, and use any index.
    texts = [token.lstrip(" ") for token in tokens]
    shape = " ".join("'" if text[0] == "'" else re.sub(r"\W", "_", text) if text[0] == '"' else text for text in texts)
    opening = rules["plain" if re.match(rules["pattern"], shape, re.IGNORECASE | re.ASCII) else "fenced"]
    try:
        return call.run(
            connection, {"sql": f"{opening['sql']} * FROM ({query}) held", "parameters": opening.get("parameters", [])}
        )
    except ValueError as error:
        if not re.search("spotter unlisted|^(relation|column) .* does not exist", str(error)):
            raise
        cause = error if str(error).startswith("column") else "The query uses a table that is not available"
        raise ValueError(f"{cause}. The only tables that can be read are: {', '.join(rules['names'])}.") from None
