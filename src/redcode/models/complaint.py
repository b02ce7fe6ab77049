"""Parses a server's error body, whichever provider wrote it and however a proxy has wrapped it."""

import re

from redcode.text.payload import Json, as_count, as_object, as_objects, as_text, error_in, parse

# Validation errors quote the request, and parser errors quote the reply. Quoted text must not decide a verdict.
_MESSAGE_LIMIT = 500
_QUOTED_REQUEST = re.compile(r"""['"]input['"]\s*:|input_value=|\braw=['"]|(?<=parse input) at pos""")
_CODES = ("code", "type", "error_code", "reason")
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)(m?)s")


class Complaint:
    def __init__(self, status: int, text: str) -> None:
        outer, error, message = _unwrap(text)
        metadata, messages, parts = as_object(error.get("metadata")), [message], [error]
        # A router passes on the upstream provider's error as a string.
        if raw := as_text(metadata.get("raw")):
            _, wrapped, inner = _unwrap(raw)
            messages.append(inner)
            parts.append(wrapped)
        details = [each for part in parts for each in as_objects(part.get("details"))]
        parts += [metadata, *(as_object(part.get(key)) for part in parts for key in ("innererror", "details"))]
        delays = (_DURATION.fullmatch(as_text(each.get("retryDelay"))) for each in details)
        if status < 300:
            code = as_text(error.get("code"))
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else as_count(error.get("code"))
        self.status = status
        """The HTTP status. For an error inside a 200 response, it is the status given in the body."""
        self.message = ": ".join(filter(None, messages))
        self.words = " ".join(each[:_MESSAGE_LIMIT] for each in messages).lower()
        self.codes = {as_text(part.get(key)).lower() for part in parts for key in _CODES}
        self.error_type = next(filter(None, (as_text(part.get("error_type")) for part in (metadata, error, outer))), "")
        self.parameter = next(filter(None, (as_text(part.get("param")) for part in parts)), "")
        self.quotas = [as_text(one.get("quotaId")) for each in details for one in as_objects(each.get("violations"))]
        """The names of the quotas that were exceeded."""
        self.delay = next((float(found[1]) / (1000 if found[2] else 1) for found in delays if found), None)
        self.is_json = bool(outer)


def _unwrap(text: str) -> tuple[Json, Json, str]:
    """Returns the whole JSON object, the error object in it, and the error's message."""
    body = parse(text)
    outer = as_object(body) or next(iter(as_objects(body)), {})
    error = as_object(error_in(outer)) or outer
    message = (
        as_text(error.get("message"))
        or as_text(error_in(outer))
        or as_text(outer.get("detail"))
        or "; ".join(f"{item.get('loc')}: {item.get('msg')}" for item in as_objects(outer.get("detail")))
        # A body with a model's output in it must not be read as the provider's message.
        or ("" if "choices" in outer or "output" in outer else text)
    )
    return outer, error, " ".join(_QUOTED_REQUEST.split(message, maxsplit=1)[0].split())
