"""The checks that a call passes before its tool runs. Each raises a Refusal."""

from collections.abc import Callable

import db
from toolkit.authorize import authorize
from toolkit.schemas import flaws_of, list_flaws, types_of
from toolkit.text import did_you_mean, shorten
from toolkit.tool import MAX_EXACT_INTEGER, Call, Refusal

# True lets the call run. False denies it, and so does a text, which is the reason. None means that nobody was asked.
Approver = Callable[[Call], bool | str | None]


def admit(call: Call, approve: Approver) -> None:
    _check_input(call)
    _check_context(call)
    _authorize(call)
    if call.tool.approval == "deny":
        raise Refusal(f"The tool {call.tool.name} is never allowed to run. Nothing was changed.")
    if call.tool.approval == "ask":
        _check_answer(call, approve(call))
        # A permission can be withdrawn while a person makes up their mind.
        _authorize(call)


def _check_input(call: Call) -> None:
    schema = call.tool.input
    types = {name: types_of(shape) for name, shape in schema.get("properties", {}).items()}
    given = call.given if isinstance(call.given, dict) else {}
    flaws = [
        f"{name} is too large to be passed exactly as a JSON number."
        for name, value in given.items()
        if _may_be_rounded(value, "integer" in types.get(name, []), call.tool.is_code)
    ]
    flaws += flaws_of(schema, call.given, "The input")
    missing = [name for name in types if name not in given]
    if missing and not flaws:
        # An unknown argument is most likely the missing one misnamed, and SQL would take NULL for that.
        unknown = [name for name in given if name not in types]
        # Code may want arguments that it does not declare, so there the names must be alike.
        unknown = [name for name in unknown if not call.tool.is_code or did_you_mean(name, missing)]
        flaws = [f"{shorten(name, 80)} is not a known key.{did_you_mean(name, missing)}" for name in unknown]
    if flaws:
        needs = {name: "required" if name in schema.get("required", []) else "optional" for name in types}
        fields = [f"{name} ({', '.join(filter(None, [' or '.join(types[name]), needs[name]]))})" for name in types]
        usage = f"a JSON object of: {', '.join(fields)}" if fields else "{}"
        if "optional" in needs.values():
            usage += ". Leave out an optional one that has no value"
        raise Refusal(
            f"The arguments for {call.tool.name} are not valid:\n{list_flaws(flaws)}\nCall it again with {usage}."
        )


def _may_be_rounded(value: object, is_integer: bool, is_for_code: bool) -> bool:
    """A rounded id could name another row. SQL takes all 64 bits, but what code hands a number to may not."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return any(_may_be_rounded(item, False, is_for_code) for item in items)
    if isinstance(value, int):
        return abs(value) > MAX_EXACT_INTEGER if is_for_code else is_integer and not -(2**63) <= value < 2**63
    return is_integer and isinstance(value, float) and abs(value) > MAX_EXACT_INTEGER


def _check_context(call: Call) -> None:
    names = [name[1:] for sql in call.tool.statements() for name in db.parameters_of(sql) if name[0] == "$"]
    if missing := [f'"{name}"' for name in dict.fromkeys(names) if call.context.get(name) in (None, "")]:
        needs = f"{call.tool.name} needs the application to supply {', '.join(missing)}, and there is no value."
        raise Refusal(f"{needs} You cannot set it. Tell the user.")


def _authorize(call: Call) -> None:
    """No lock is held here, since a person may be asked next. A tool that can write checks again as it does."""
    if call.tool.authorize:
        with db.transaction(writes=False) as connection:
            authorize(call, connection)


def _check_answer(call: Call, answer: bool | str | None) -> None:
    if answer is None:
        raise Refusal(f"The tool {call.tool.name} needs the user's approval, and none was given. Nothing was changed.")
    if answer is not True:
        reason = f" Their reason: {answer}" if answer else ""
        raise Refusal(f"The user denied this call, so it was not run and nothing was changed.{reason}")
