"""Keeps secret context values, and credentials in the environment, out of what the model reads."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, quote_plus, unquote

import settings

HIDDEN = "[hidden]"

_CONTEXT_NAME = re.compile(
    r"token|secret(?!ar)|passw|passphrase|pwd|contrase|credential|cookie|(api|access|private)[_-]?key"
    r"|(^|[_-])(auth|authorization|pin|pass|jwt)$",
    re.IGNORECASE,
)
_SHAPE = re.compile(
    r"(?i:://[^/@\s]*@|(key|token|secret|passw\w*|pwd)=|\bbearer\s|^basic [\w+/]{8,}=|-----BEGIN .*PRIVATE KEY)"
    r"|\b([sr]k[-_](live|test|proj|ant)[-_]|whsec_|gh[pousr]_|github_pat_|xox[abp]-|AKIA[A-Z\d]{16}|eyJ[\w-]{8})"
)
_LONG_KEY = re.compile(r"(?![\da-f]{8}(-[\da-f]{4}){3}-)(?=.*\d).*[\w-]{24}", re.IGNORECASE)
_VARIABLE_NAME = re.compile(
    r"(token|secret|passw(or)?d|passphrase|contrasena|credentials?|(api|access|private|secret|_)key|(?<!^)(?<!^old)pwd"
    r"|(^|_)(pass|pw|pin|pat|otp|totp|jwt|salt|cvv|cvc))"
    r"(_?(hash|digest|enc|encrypted|value|plain|base|id|bedrock|pem|seed|prod|production|live|staging|dev|test|\d+))*$",
    re.IGNORECASE,
)
_PASSWORD = re.compile(r"://[^/:@\s]*:(\S+)@|(?:password|pwd|token|secret|key)=([^&;\s]+)", re.IGNORECASE)
# Hiding a switch would only garble the text around it.
_SWITCH = re.compile(r".{0,2}|true|false|yes|off|none|null", re.IGNORECASE)


def secrets_in_context(context: Mapping[str, object]) -> list[str]:
    texts = {name: str(value) for name, value in context.items() if value is not None}
    secrets = [text for name, text in texts.items() if _is_secret(name, text)]
    return secrets + _passwords_in(secrets)


def secrets_in_environment() -> list[str]:
    names = [name for name in os.environ if name in settings.SECRET_VARIABLES or _VARIABLE_NAME.search(name)]
    return [os.environ[name] for name in names] + _passwords_in(os.environ.values())


def pattern_for(secrets: Iterable[str]) -> re.Pattern[str]:
    """Finds each one, also as JSON or an address spells it. A short one counts only as a whole word."""
    plain = [re.sub(r"(?i)^(bearer|basic|token)\s+", "", secret.strip()) for secret in secrets]
    forms = {
        form
        for text in plain
        if not _SWITCH.fullmatch(text)
        for form in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1], *_in_address(text))
    }
    choices = [
        re.escape(form) if len(form) >= 8 else rf"(?:(?<![^\W_])|(?<=\\[nrt])){re.escape(form)}(?![^\W_])"
        for form in sorted(forms, key=len, reverse=True)
    ]
    return re.compile("|".join(choices) or "(?!)")


def _is_secret(name: str, text: str) -> bool:
    if text.isdigit():
        return bool(_CONTEXT_NAME.search(re.sub("(?i)tokens", "", name)))  # max_tokens is an amount.
    is_key = re.search(r"(?i:_key)$|[a-z]Key$|^clave", name) and _LONG_KEY.match(text)
    return bool(_CONTEXT_NAME.search(name) or _SHAPE.search(text) or is_key)


def _passwords_in(values: Iterable[str]) -> list[str]:
    found = ["".join(groups) for value in values for groups in _PASSWORD.findall(value)]
    return found + [unquote(password) for password in found]


def _in_address(text: str) -> list[str]:
    return [encode(text, errors="replace") for encode in (quote, quote_plus)]
