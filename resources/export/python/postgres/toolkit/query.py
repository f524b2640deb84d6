"""Runs SQL that the model wrote. It can only read, and only what query.json lets through."""

import json
import re

import db
import settings
from toolkit.checks import Call
from toolkit.held import read_held, split_tokens
from toolkit.results import json_lines, within_limits
from toolkit.sql import check_rows, hide_rows

GUARD = (settings.FOLDER / "toolkit/guard.sql").read_text("utf-8")
RULES = json.loads((settings.FOLDER / "query.json").read_text("utf-8"))
REFUSALS = {
    "refused": "{} is not allowed here, even inside a string. Read the database's own tables without it.",
    "unmasked": "{} has hidden columns, so it can be read only by its bare name, with no schema and no ONLY.",
}


def run_query(call: Call) -> str:
    sql, rules = call.arguments["sql"], RULES[call.name]
    with db.transaction(writes=False) as connection:
        call.check_authorized(connection)
        # Compiling a query over the catalogs takes far longer than running it.
        connection.send("SET LOCAL jit = off")
        tokens = split_tokens(sql) if "held" in rules else []
        code = "".join(" " if re.match(r" ?([eE]?'|\$)", each) else each for each in tokens) if tokens else sql
        found = connection.send(GUARD, [code, json.dumps(rules)], max_rows=10**9).values
        for name, verdict in found:
            if verdict != "masked":
                raise ValueError(REFUSALS[verdict].format(name))
        if found:
            # A WITH query takes each table's name, so not even a WHERE learns what it leaves out.
            masks, query = ", ".join(rules["masks"][name] for name, _ in found), re.sub(r";\s*\Z", "", sql)
            sql = f"WITH {masks} SELECT * FROM ({query}\n) covered"
        rows = read_held(call, connection, tokens, rules["held"]) if "held" in rules else connection.read(sql)
    rows = hide_rows(call, rows)
    check_rows(call, rows)
    return within_limits(json_lines(rows), rows.more, as_list=True)
