"""Reads an error's body, however the provider or a proxy has typed and wrapped it."""

import re
from dataclasses import dataclass

from redcode.text.payload import Json, as_count, as_object, as_objects, as_text, error_in, parse

# Validation errors go on to quote the request, and parsers the reply. Neither text may decide a verdict.
_MESSAGE_LIMIT = 500
_QUOTED_REQUEST = re.compile(r"""['"]input['"]\s*:|input_value=|\braw=['"]|(?<=parse input) at pos""")
_CODES = ("code", "type", "error_code", "reason")
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)(m?)s")


@dataclass(frozen=True, slots=True)
class Complaint:
    status: int
    """The one that was meant, which a 200 carries in its body."""
    message: str
    words: str
    """The start of each message in it, in lower case."""
    codes: frozenset[str]
    error_type: str
    parameter: str
    quotas: tuple[str, ...]
    """The names of those that were exceeded."""
    delay: float | None
    is_json: bool


def read_complaint(status: int, text: str) -> Complaint:
    outer, error, message = _opened(text)
    metadata, messages, parts = as_object(error.get("metadata")), [message], [error]
    # A router passes the error of the provider behind it on as text.
    if raw := as_text(metadata.get("raw")):
        _, wrapped, inner = _opened(raw)
        messages.append(inner)
        parts.append(wrapped)
    details = [each for part in parts for each in as_objects(part.get("details"))]
    parts += [metadata, *(as_object(part.get(key)) for part in parts for key in ("innererror", "details"))]
    delays = (_DURATION.fullmatch(as_text(each.get("retryDelay"))) for each in details)
    code = as_text(error.get("code"))
    return Complaint(
        status=status
        if status >= 300
        else int(code)
        if re.fullmatch(r"[45]\d\d", code)
        else as_count(error.get("code")),
        message=": ".join(filter(None, messages)),
        words=" ".join(each[:_MESSAGE_LIMIT] for each in messages).lower(),
        codes=frozenset(as_text(part.get(key)).lower() for part in parts for key in _CODES),
        error_type=next(filter(None, (as_text(part.get("error_type")) for part in (metadata, error, outer))), ""),
        parameter=next(filter(None, (as_text(part.get("param")) for part in parts)), ""),
        quotas=tuple(as_text(one.get("quotaId")) for each in details for one in as_objects(each.get("violations"))),
        delay=next((float(found[1]) / (1000 if found[2] else 1) for found in delays if found), None),
        is_json=bool(outer),
    )


def _opened(text: str) -> tuple[Json, Json, str]:
    """The whole object, the error in it, and its message."""
    body = parse(text)
    outer = as_object(body) or next(iter(as_objects(body)), {})
    error = as_object(error_in(outer)) or outer
    message = (
        as_text(error.get("message"))
        or as_text(error_in(outer))
        or as_text(outer.get("detail"))
        or "; ".join(f"{item.get('loc')}: {item.get('msg')}" for item in as_objects(outer.get("detail")))
        # What a model wrote is no word of the provider's.
        or ("" if "choices" in outer or "output" in outer else text)
    )
    return outer, error, " ".join(_QUOTED_REQUEST.split(message, maxsplit=1)[0].split())
