"""A tool's `authorize` query. Its answer holds only until somebody writes, so it is asked where the tool acts."""

from collections.abc import Iterator
from contextlib import contextmanager

import db
from toolkit.results import fill
from toolkit.tool import Call, Refusal


def authorize(call: Call, connection: db.Connection) -> None:
    rule = call.tool.authorize
    if rule and not db.run(connection, rule.sql, call.bind(rule.sql, rule.reals)).values:
        message = rule.message and fill(rule.message, db.Rows(), call.argument)[0]
        raise Refusal(message or f"This call to {call.tool.name} is not authorized.")


@contextmanager
def authorized_turn(call: Call) -> Iterator[None]:
    """For code with a connection of its own, which our write lock would shut out.

    The query waits for other writers, and no other such call is checked until this one has ended.
    """
    if not call.tool.authorize:
        yield
        return
    with db.one_at_a_time():
        with db.transaction(writes=True) as connection:
            authorize(call, connection)
        yield
