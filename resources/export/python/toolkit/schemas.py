"""Checks a value against a JSON Schema, and says what is wrong in words that a model can act on."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from jsonschema import Draft7Validator, Draft201909Validator, Draft202012Validator, ValidationError
from jsonschema.validators import extend

import settings
from toolkit.text import did_you_mean, shorten, to_json

Schema = dict[str, Any]

_TYPES = {"integer": "an integer", "boolean": "true or false", "object": "an object", "array": "a list", "null": "null"}
_RULES = {
    "minimum": "must be >= {}",
    "maximum": "must be <= {}",
    "exclusiveMinimum": "must be > {}",
    "exclusiveMaximum": "must be < {}",
    "multipleOf": "must be multiple of {}",
    "minLength": "must NOT have fewer than {} characters",
    "maxLength": "must NOT have more than {} characters",
    "minItems": "must NOT have fewer than {} items",
    "maxItems": "must NOT have more than {} items",
    "pattern": 'must match pattern "{}"',
    "format": 'must match format "{}"',
}
_INTEGER_BITS = {"int32": 32, "int64": 64}


def flaws_of(schema: Schema, value: object, noun: str) -> list[str]:
    """Nothing is coerced. `noun` names the whole value."""
    dialect = schema.get("$schema", "")
    base = Draft7Validator if "draft-0" in dialect else Draft201909Validator if "2019" in dialect else None
    validator = extend(base or Draft202012Validator, {"pattern": _pattern, "format": _format})  # type: ignore[no-untyped-call]
    errors = validator(schema).iter_errors(value)
    ordered = sorted(errors, key=lambda error: (bool(error.path), not error.path and error.validator != "required"))
    return list(dict.fromkeys(flaw for error in ordered for flaw in _describe(error, noun)))


def list_flaws(flaws: list[str]) -> str:
    rest = [f"and {len(flaws) - 10} more."] if len(flaws) > 10 else []
    return "\n".join(f"- {flaw}" for flaw in flaws[:10] + rest)


def types_of(schema: object) -> list[str]:
    types = schema.get("type", []) if isinstance(schema, dict) else []
    return [types] if isinstance(types, str) else types


def _pattern(_validator: object, pattern: str, value: object, _schema: Schema) -> Iterator[ValidationError]:
    r"""In a JSON Schema, \d and \w are ASCII, and $ does not match before a last line break."""
    strict = re.sub(r"(\\.|\[(?:\\.|[^\]\\])*\])|\$", lambda match: match[1] or r"\Z", pattern)
    if isinstance(value, str) and not re.search(strict, value, re.ASCII):
        yield ValidationError("")


def _format(validator: object, name: str, value: object, schema: Schema) -> Iterator[ValidationError]:
    """jsonschema lacks some formats, and is loose with others: any text with an @ is an email to it."""
    if name in settings.FORMATS:
        yield from _pattern(validator, settings.FORMATS[name], value, schema)
    elif name in _INTEGER_BITS and isinstance(value, int | float):
        bound = 2 ** (_INTEGER_BITS[name] - 1)
        if value % 1 or not -bound <= value < bound:
            yield ValidationError("")
    elif name == "regex" and isinstance(value, str):
        try:
            re.compile(value)
        except re.error:
            yield ValidationError("")


def _describe(error: Any, noun: str) -> list[str]:  # noqa: ANN401
    def name(*keys: str) -> str:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in [*error.absolute_path, *keys])
        return path.removeprefix(".") or noun

    value = error.instance
    known = error.schema.get("properties", {}) if isinstance(error.schema, dict) else {}
    if error.validator == "required":
        kinds = {key: _kinds(types_of(known.get(key))) for key in error.validator_value if key not in value}
        return [
            f"{name(key)} is required, but it is missing.{kind and f' It must be {kind}.'}"
            for key, kind in kinds.items()
        ]
    if error.validator == "additionalProperties":
        patterns = error.schema.get("patternProperties", {})
        extra = [key for key in value if key not in known and not any(re.search(each, key) for each in patterns)]
        allowed = f"The known keys are: {', '.join(known)}." if known else "No key is allowed here."
        return [f"{name(key)} is not a known key.{did_you_mean(key, list(known))} {allowed}" for key in extra]
    choices = error.context or [error]
    if all(_expected(each) and each.absolute_path == error.absolute_path for each in choices):
        words = [word for each in choices for word in _allowed(each) if isinstance(word, str)]
        hint = did_you_mean(value, words) if isinstance(value, str) else ""
        expected = ", or ".join(dict.fromkeys(map(_expected, choices)))
        return [f"{name()} must be {expected}, but it is {_described(value)}.{hint}"]
    if error.context:
        return [flaw for each in error.context if not _expected(each) or each.path for flaw in _describe(each, noun)]
    rule = _RULES.get(error.validator, f'must meet the rule "{error.validator}"')
    return [f"{name()} {rule.format(error.validator_value)}, but it is {_described(value)}."]


def _kinds(types: Sequence[str]) -> str:
    return " or ".join(_TYPES.get(kind, f"a {kind}") for kind in types)


def _allowed(error: Any) -> list[object]:  # noqa: ANN401
    return {"const": [error.validator_value], "enum": error.validator_value}.get(error.validator) or []


def _expected(error: ValidationError) -> str:
    if error.validator == "type":
        return _kinds(types_of(error.schema))
    values = [to_json(value) for value in _allowed(error)]
    return f"one of {shorten(', '.join(values), 1000)}" if len(values) > 1 else "".join(values)


def _described(value: object) -> str:
    if value is None or isinstance(value, bool):
        return to_json(value)
    kind = {"str": "string", "list": "list", "dict": "object"}.get(type(value).__name__, "number")
    return f"the {kind} {shorten(to_json(value), 80)}"
