"""Makes text from cases, models and users safe and short enough to show."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Escapes characters that could move a cursor, reorder a line or break an encoder. Tabs and newlines stay."""
    if text.replace("\n", "").isprintable():
        return text
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def brief(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:57]}..."


def without_middle(text: str, longest: int, edge: int = 0) -> str:
    """Shortens a text that is over `longest`, keeping `edge` characters (by default half of that) at each end."""
    edge = edge or longest // 2
    return text if len(text) <= longest else f"{text[:edge]}\n[the middle is left out]\n{text[-edge:]}"


def size_text(size: int) -> str:
    return f"{round(size / 2**30, 1):g} GiB" if size >= 2**30 else f"{size // 2**20} MiB"
