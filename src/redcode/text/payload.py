"""Reads and writes a model server's JSON. Reading is lenient, since imitations of a protocol get its types wrong."""

import json
import re
from typing import Any

Json = dict[str, Any]

# JSON can spell half of a surrogate pair, but UTF-8 cannot, so SQLite and providers both reject it.
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(text: str) -> object:
    """Returns None if the text is not JSON."""
    try:
        # NaN is not JSON, and a server would reject it when it is sent back.
        return json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return None


def serialize(value: object) -> str:
    return as_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def as_text(value: object) -> str:
    if not isinstance(value, str):
        return ""
    # A stream can split a surrogate pair across events. This joins the halves, and replaces a lone one.
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if _SURROGATE.search(value) else value


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 2**40 else 0


def joined(parts: object, kind: str, key: str = "text", separator: str = "") -> str:
    """Joins the text of all parts whose type is `kind`."""
    return separator.join(as_text(part.get(key)) for part in as_objects(parts) if part.get("type") == kind)


def without_none(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def error_in(body: Json) -> object:
    """Returns the body's error, if any. After a partial reply, the error may be inside a choice."""
    return body.get("error") or next((each.get("error") for each in as_objects(body.get("choices"))), None)


def is_error(body: Json) -> bool:
    return bool(error_in(body)) or "error" in (body.get("object"), body.get("type"))


def append_text(whole: Json, delta: Json, *names: str) -> None:
    for name in names:
        if isinstance(delta.get(name), str):
            # The text is popped first, so that Python can extend it in place without copying it.
            text = whole.pop(name, "") if isinstance(whole.get(name), str) else ""
            text += delta[name]
            whole[name] = text


def parse_jsonc(text: str) -> object:
    """Parses JSON that may have comments and trailing commas. Raises ValueError."""
    for extra in (r"//[^\n]*|/\*(?s:.*?)\*/", r",(?=\s*[}\]])"):
        text = re.sub(rf'("(?:[^"\\]|\\.)*+")|{extra}', r"\1", text)
    return json.loads(text)
