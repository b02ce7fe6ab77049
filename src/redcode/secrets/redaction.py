"""Keeps the secrets that this process knows out of any text that is sent to a model, stored or shown.

It knows those in its environment, and those that it is told of as settings are read. A value that could turn up in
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

from redcode.secrets.credentials import Strength, credentials_in, is_secret, strength

HIDDEN = "[hidden]"
_SHORTEST_SPELLING, _SHORTEST_LINE = 8, 16
_told: dict[str, str] = {}
"""Each secret, with where it is from."""


def remember(source: str, secrets: Iterable[str]) -> None:
    """`source` names them in a message: "--header", say."""
    _told.update({each: source for each in secrets if each not in _told and strength(each) >= Strength.SHORT})


def remember_those_in(source: str, command: str) -> None:
    remember(source, (command[start:end] for start, end in credentials_in(command)))


def secrets_in_variable(name: str, value: str) -> list[str]:
    """All of its value, or a part such as a proxy's password."""
    # Free text, such as a commit's message, may only speak of one.
    is_text = " " in value and value[0] not in "-{" and not re.search(r"(?:HEADERS|OPTS|ARGS|STRING|DSN)$", name)
    found = (
        [] if is_text or len(value) < _SHORTEST_SPELLING else [value[start:end] for start, end in credentials_in(value)]
    )
    if name.endswith("_HEADERS"):
        found += [each for each in re.findall(r"[\w+/.-]+=*(?![^\s,])", value) if strength(each) is Strength.RANDOM]
    return [*found, value.strip()] if is_secret(name, value.strip(), Strength.SHORT) else found


def redact(text: str, given: Iterable[str] = (), mark: str = HIDDEN) -> str:
    """`given` is what the episode has shown to the text's author, which holds no secret of the host's."""
    if found := [each for each in _known() if each in text]:
        shown = "\n".join(given)
        for spelling in (each for each in found if each not in shown):
            text = text.replace(spelling, mark)
    return text


def redact_likely(text: str, given: Sequence[str] = ()) -> str:
    """Also whatever looks like a credential. For commands and diagnostics, and never for an agent's code or answer."""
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
    """Every string in JSON's kinds of data, as `redact_likely` does."""
    if isinstance(data, dict):
        return {redact(name, given): redact_data(value, given) for name, value in data.items()}
    if isinstance(data, list):
        return [redact_data(each, given) for each in data]
    return redact_likely(data, given) if isinstance(data, str) else data


def redact_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """For a sandbox. A token is of no use there, but a password may be that of a service in it."""
    tokens = (name for name, value in variables.items() if is_secret(name, value, Strength.RANDOM))
    hidden = {name: HIDDEN for name in tokens if not re.search("(?i)pass|pwd", name)}
    return {name: redact(value) for name, value in variables.items()} | hidden


def known_secret_in(content: bytes, least: Strength = Strength.DISTINCT) -> str:
    """Which one and where, as the rest of a sentence about a file. Empty if there is none."""
    for secret, source in _secrets(_state()).items() if content else ():
        if (at := content.find(os.fsencode(secret))) >= 0 and strength(secret) >= least:
            line = content.count(b"\n", 0, at) + 1
            return f"holds the secret of {source}" + (f" at line {line}" if b"\n" in content else "")
    return ""


def _state() -> Hashable:
    """Read anew each time, since a user's Python agent may load more variables. Decoding them would take long."""
    return tuple(getattr(os.environ, "_data", os.environ).items()), len(_told)


def _known() -> tuple[str, ...]:
    return _all_spellings(_state())


@functools.lru_cache(maxsize=1)
def _secrets(state: Hashable) -> dict[str, str]:
    found = {secret: name for name in os.environ for secret in secrets_in_variable(name, os.getenv(name, ""))}
    return _told | {secret: name for secret, name in found.items() if strength(secret) >= Strength.SHORT}


@functools.lru_cache(maxsize=1)
def _all_spellings(state: Hashable) -> tuple[str, ...]:
    """The longest first, as one may hold another."""
    return tuple(sorted({each for secret in _secrets(state) for each in _spellings(secret)}, key=len, reverse=True))


def _spellings(secret: str) -> set[str]:
    """As JSON, a URL, a shell's trace and a Basic header write it."""
    raw, escaped = os.fsencode(unquote(secret)), json.dumps(secret)[1:-1]
    whole = {escaped, escaped.replace("/", "\\/"), repr(secret)[1:-1], secret.replace("'", "'\\''")}
    whole |= {unquote(secret), quote(raw, safe="")}
    # Base64 takes three bytes at a time, and the secret may start at any of them.
    encoded = {base64.b64encode(raw[at:][: (len(raw) - at) // 3 * 3]).decode() for at in range(3)}
    lines = {each for each in secret.splitlines() if len(each) >= _SHORTEST_LINE and " " not in each}
    return {secret} | {each for each in whole | encoded | lines if len(each) >= _SHORTEST_SPELLING}
