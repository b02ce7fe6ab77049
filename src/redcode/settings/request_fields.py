"""The body fields and headers that a user adds to every model request, and how their secrets are hidden."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from redcode.errors import InputError
from redcode.secrets.credentials import is_secret_field, is_secret_header
from redcode.secrets.redaction import HIDDEN as HIDDEN
from redcode.secrets.redaction import remember, remember_those_in

Body = str | Mapping[str, Any]
Headers = str | Sequence[str] | Mapping[str, str]

_LONGEST = 100_000
_DEEPEST = 32
_OUR_FIELDS = ("model", "messages", "input", "tools", "stream")
_OUR_HEADERS = ("host", "content-length", "transfer-encoding", "connection")
_PUBLIC_HEADERS = ("anthropic-beta", "anthropic-version", "openai-beta")
"""These headers change how a model behaves and hold no secret, so their values are stored."""
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([!-~][ -~]*)", re.ASCII)


@dataclass(frozen=True, slots=True, repr=False)
class RequestFields:
    body: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    """The names are in lower case."""

    def __post_init__(self) -> None:
        remember("--header or --extra-body", self.credentials())
        remember_those_in("--header or --extra-body", "\n".join(self.credentials()))

    @classmethod
    def of(cls, body: Body | None, headers: Headers | None) -> "RequestFields":
        return cls(json.loads(checked_body(body or {})), dict(map(_split, checked_headers(headers or ()))))

    def credentials(self) -> Iterator[str]:
        """Yields the values to redact from replies. Other values are left, since they could be ordinary words."""
        for name, value in self.headers.items():
            if name not in _PUBLIC_HEADERS and is_secret_header(name, value):
                yield from (value, value.split()[-1])
        yield from _secrets_in(self.body)

    def private(self) -> Iterator[str]:
        """Yields the values to redact from errors."""
        yield from (value for name, value in self.headers.items() if name not in _PUBLIC_HEADERS)
        yield from self.credentials()


def checked_body(given: Body) -> str:
    """Validates --extra-body and returns it as canonical JSON. Errors never quote it, since it may hold a key."""
    example = "Write it as in --extra-body '{\"top_k\": 20}'."
    try:
        body = json.loads(given.lstrip("\ufeff")) if isinstance(given, str) else dict(given)
        text = json.dumps(body, sort_keys=True, allow_nan=False)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"--extra-body is not JSON: {error}. {example}") from None
    if not isinstance(body, dict):
        raise InputError(f"--extra-body is not a JSON object. {example}")
    if f'"{HIDDEN}"' in text:
        raise InputError(f"--extra-body holds the mark {HIDDEN}. Put the real value back.")
    if len(text) > _LONGEST or _depth(body) > _DEEPEST:
        raise InputError(f"--extra-body is over the limit of {_LONGEST:,} characters or {_DEEPEST} levels.")
    if taken := [name for name in _OUR_FIELDS if name in body]:
        raise InputError(f"--extra-body sets `{taken[0]}`, which the agent sets itself. Remove it.")
    return text


def checked_headers(given: Headers) -> tuple[str, ...]:
    lines = [f"{name}: {value}" for name, value in given.items()] if isinstance(given, Mapping) else given
    pairs = [_split(line) for line in ([lines] if isinstance(lines, str) else lines)]
    names = [name for name, _ in pairs]
    for name in names:
        if name in _OUR_HEADERS or names.count(name) > 1:
            problem = "twice" if names.count(name) > 1 else "which the HTTP client sets itself"
            raise InputError(f"--header gives {name}, {problem}. Remove it.")
    return tuple(f"{name}: {value}" for name, value in sorted(pairs))


def public_body(text: str) -> str:
    def hide(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: HIDDEN if is_secret_field(name, value) else value for name, value in fields.items()}

    return json.dumps(json.loads(text, object_hook=hide))


def public_header(line: str) -> str:
    name = line.partition(":")[0]
    return line if name.strip().lower() in _PUBLIC_HEADERS else f"{name}: {HIDDEN}"


def merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Applies `extra` as a JSON merge patch: objects are merged, and null removes a field."""
    result = dict(body)
    for name, value in extra.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict) and isinstance(result.get(name), dict):
            result[name] = merged(result[name], value)
        else:
            result[name] = value
    return result


def _split(line: str) -> tuple[str, str]:
    if len(line) > _LONGEST or not (found := _HEADER.fullmatch(line.strip())):
        raise InputError(
            "A --header is not 'NAME: VALUE' in plain ASCII. If the value comes from a variable, check that it is set."
        )
    if HIDDEN in found[2]:
        raise InputError(f"The value of --header {found[1]} is the mark {HIDDEN}. Put the real one back.")
    return found[1].lower(), found[2]


def _secrets_in(node: object, secret: bool = False) -> Iterator[str]:
    if isinstance(node, str) and secret:
        yield node
    for name, value in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield from _secrets_in(value, secret or is_secret_field(str(name), value))


def _depth(node: object) -> int:
    depth = 0
    level: list[Any] = [node]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [child for each in level for child in (each.values() if isinstance(each, dict) else each)]
    return depth
