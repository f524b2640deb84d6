"""Keeps secret context values, and credentials in the environment, out of what the model reads."""

import json
import os
import re
from collections.abc import Mapping
from urllib.parse import quote, quote_plus, unquote

import settings

HIDDEN = "[hidden]"

SECRET_NAME = r"(?i)token|secret(?!ar)|passw|passphrase|pwd|contrase|credential|cookie|(api|access|private)[_-]?key|(^|[_-])(auth|authorization|pin|pass|jwt)$"
SECRET_SHAPE = r"(?i)://[^/@\s]*@|(key|token|secret|passw\w*|pwd)=|\bbearer\s|^basic [\w+/]{8,}=|-----BEGIN .*PRIVATE KEY|\b([sr]k[-_](live|test|proj|ant)[-_]|whsec_|gh[pousr]_|github_pat_|xox[abp]-|AKIA[A-Z\d]{16}|eyJ[\w-]{8})"
LONG_KEY = r"(?i)(?![\da-f]{8}(-[\da-f]{4}){3}-)(?=.*\d).*[\w-]{24}"
SECRET_VARIABLE = r"(?i)(token|secret|passw(or)?d|passphrase|contrasena|credentials?|(api|access|private|secret|_)key|(?<!^)(?<!^old)pwd|(^|_)(pass|pw|pin|pat|otp|totp|jwt|salt|cvv|cvc))(_?(hash|digest|enc|encrypted|value|plain|base|id|bedrock|pem|seed|prod|production|live|staging|dev|test|\d+))*$"
PASSWORD = r"(?i)://[^/:@\s]*:(\S+)@|(?:password|pwd|token|secret|key)=([^&;\s]+)"


def hide(text: str, context: Mapping[str, object], *, environment: bool = False) -> str:
    """Call it before cutting a text, since a cut could leave half a secret."""
    values = [str(each) for name, each in context.items() if getattr(each, "is_secret", is_secret(name, str(each)))]
    variables = os.environ if environment else dict[str, str]()
    passwords = ["".join(found) for found in re.findall(PASSWORD, "\n".join([*values, *variables.values()]))]
    values += [
        value
        for name, value in variables.items()
        if re.search(SECRET_VARIABLE, name) or name in settings.SECRET_VARIABLES
    ]
    for value in sorted([*values, *passwords, *map(unquote, passwords)], key=len, reverse=True):
        value = re.sub(r"(?i)^(bearer|basic|token)\s+", "", value.strip())
        if re.fullmatch(r"(?i).{0,2}|true|false|yes|off|none|null", value):
            continue  # Hiding a switch would only garble the text around it.
        spellings = [value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]]
        pattern = "|".join(map(re.escape, spellings + [url(value, errors="replace") for url in (quote, quote_plus)]))
        as_word = rf"(?:(?<![^\W_])|(?<=\\[nrt]))(?:{pattern})(?![^\W_])"
        text = re.sub(pattern if len(value) >= 8 else as_word, HIDDEN, text)
    return text


def is_secret(name: str, value: str) -> bool:
    if value.isdigit():
        return bool(re.search(SECRET_NAME, re.sub("(?i)tokens", "", name)))  # max_tokens is an amount.
    is_key = re.search("(?i)key$|^clave", name) and re.match(LONG_KEY, value)
    return bool(re.search(SECRET_NAME, name) or re.search(SECRET_SHAPE, value) or is_key)
