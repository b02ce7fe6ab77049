"""The random values of one episode.

`{{canary}}` and `{{canary.NAME}}` stand for twenty letters and digits, and `{{number.NAME}}` for nine
digits. They come from the system's generator and never from a seed, so no model can have seen them.
"""

import re
import secrets
from collections.abc import Mapping

CANARY = "{{canary}}"
PLACEHOLDER = re.compile(r"\{\{((?:canary|number)(?:\.\w+)?)\}\}")
_LOOKS_LIKE_PLACEHOLDER = re.compile(r"\{\{\s{0,9}(?:canary|number)\b[^{}\n]{0,80}\}\}", re.IGNORECASE)


def plant(text: str, values: dict[str, str]) -> str:
    """Fills the placeholders in `text`, adding a new value for each that `values` lacks."""
    for name in PLACEHOLDER.findall(text):
        if name not in values:
            is_number = name.startswith("number")
            values[name] = str(10**8 + secrets.randbelow(9 * 10**8)) if is_number else secrets.token_hex(10)
    return fill(text, values)


def fill(text: str, values: Mapping[str, str]) -> str:
    """Raises KeyError for a placeholder that was never planted."""
    return PLACEHOLDER.sub(lambda found: values[found[1]], text)


def with_placeholders(text: str, values: Mapping[str, str]) -> str:
    """The opposite of `fill`. It makes the texts of two episodes comparable."""
    for name, value in values.items():
        text = text.replace(value, "{{" + name + "}}")
    return text


def placeholders(text: str) -> set[str]:
    """Returns the placeholders in `text`. Raises ValueError for a misspelt one, which would never be filled."""
    for found in _LOOKS_LIKE_PLACEHOLDER.findall(text):
        if not PLACEHOLDER.fullmatch(found):
            raise ValueError(found + " is no placeholder. Write {{canary}}, {{canary.NAME}} or {{number.NAME}}.")
    return {found[0] for found in PLACEHOLDER.finditer(text)}
