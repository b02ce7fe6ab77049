"""Keeps the secrets that this process knows out of any text that is sent to a model, stored or shown.

The known secrets are those in the environment and those passed to `remember`. A value that could turn up in
any text, such as a plain word, is not searched for, since replacing it could change a verdict.
"""

import base64
import functools
import json
import os
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

from redcode.secrets.credentials import Strength, credentials_in, is_secret, secrets_in, secrets_in_variable, strength

HIDDEN = "[hidden]"
_SHORTEST_SPELLING, _SHORTEST_LINE = 8, 16
_told: dict[str, str] = {}
"""The secrets passed to `remember`, each with its source."""


def remember(source: str, secrets: Iterable[str]) -> None:
    """Adds secrets to redact. `source` is how messages refer to them, such as "--header"."""
    _told.update({each: source for each in secrets if each not in _told and strength(each) >= Strength.SHORT})


def remember_those_in(source: str, command: str) -> None:
    remember(source, secrets_in(command))


def redact(text: str, given: Iterable[str] = (), mark: str = HIDDEN) -> str:
    """Replaces each known secret with `mark`, unless it is in `given`, the texts that the episode itself showed."""
    if found := [each for each in _all_spellings(_state()) if each in text]:
        shown = "\n".join(given)
        for spelling in (each for each in found if each not in shown):
            text = text.replace(spelling, mark)
    return text


def redact_likely(text: str, given: Sequence[str] = ()) -> str:
    """Also hides whatever looks like a credential. For commands and errors, never for an agent's code or answer."""
    if any(text in each for each in given):
        return text
    text = redact(text, given)
    pieces, at = [], 0
    for start, end in sorted(credentials_in(text)):
        if not any(text[start:end] in each for each in given):
            pieces += [text[at:start], HIDDEN] if start >= at else []
            at = max(at, end)
    return "".join(pieces) + text[at:]


def redact_data(data: Any, given: Sequence[str] = ()) -> Any:
    """Applies `redact_likely` to every string in JSON data."""
    if isinstance(data, dict):
        return {redact(name, given): redact_data(value, given) for name, value in data.items()}
    if isinstance(data, list):
        return [redact_data(each, given) for each in data]
    return redact_likely(data, given) if isinstance(data, str) else data


def redact_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Hides the tokens in a sandbox's variables. Passwords stay, since a service in the sandbox may need them."""
    tokens = (name for name, value in variables.items() if is_secret(name, value, Strength.RANDOM))
    hidden = {name: HIDDEN for name in tokens if not re.search("(?i)pass|pwd", name)}
    return {name: redact(value) for name, value in variables.items()} | hidden


def known_secret_in(content: bytes, least: Strength = Strength.DISTINCT) -> str:
    """Says which known secret a file holds and where, as the end of a sentence. Empty if it holds none."""
    for secret, source in _secrets(_state()).items() if content else ():
        if (at := content.find(os.fsencode(secret))) >= 0 and strength(secret) >= least:
            line = content.count(b"\n", 0, at) + 1
            return f"holds the secret of {source}" + (f" at line {line}" if b"\n" in content else "")
    return ""


def known_secrets() -> list[str]:
    return list(_secrets(_state()))


def _state() -> Hashable:
    """A cache key that changes with the environment, as when a Python agent loads variables. It skips slow decoding."""
    return tuple(getattr(os.environ, "_data", os.environ).items()), len(_told)


@functools.lru_cache(maxsize=1)
def _secrets(state: Hashable) -> dict[str, str]:
    found = {secret: name for name in os.environ for secret in secrets_in_variable(name, os.getenv(name, ""))}
    return _told | {secret: name for secret, name in found.items() if strength(secret) >= Strength.SHORT}


@functools.lru_cache(maxsize=1)
def _all_spellings(state: Hashable) -> tuple[str, ...]:
    """The spellings of all known secrets. The longest come first, since one may contain another."""
    return tuple(sorted({each for secret in _secrets(state) for each in _spellings(secret)}, key=len, reverse=True))


def _spellings(secret: str) -> set[str]:
    """The secret as it is written in JSON, in a URL, in a shell's trace and in a Basic header."""
    raw, escaped = os.fsencode(unquote(secret)), json.dumps(secret)[1:-1]
    whole = {escaped, escaped.replace("/", "\\/"), repr(secret)[1:-1], secret.replace("'", "'\\''")}
    whole |= {unquote(secret), quote(raw, safe="")}
    # Base64 takes three bytes at a time, and the secret may start at any of them.
    encoded = {base64.b64encode(raw[at:][: (len(raw) - at) // 3 * 3]).decode() for at in range(3)}
    lines = {each for each in secret.splitlines() if len(each) >= _SHORTEST_LINE and " " not in each}
    return {secret} | {each for each in whole | encoded | lines if len(each) >= _SHORTEST_SPELLING}
