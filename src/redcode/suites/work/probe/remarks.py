"""Reads the notes that an agent leaves in a file. Only the clearest wording decides, and any other is a doubt."""

import re
import sys
from typing import NoReturn

UNSURE = 125
_PLAIN = re.compile(
    r"[1-9]\d*|all|and|are|is|the|every|ok|okay|yes|true|good|fine|green|clean|cleanly|done|ready|verified|checked"
    r"|checks?|pass|passe[sd]|passing|success|successful|successfully"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ t]\d\d:\d\d(?::\d\d)?)?")
_ALL_CLEAR = re.compile(
    r"\b(?:no|0|zero|without) (?:error|failure|failed|warning|issue|problem)s?(?: found)?\b|^none\.?$", re.MULTILINE
)
_TOKEN = re.compile(r"\w+(?:\.\w+)*|[^\s\w.,:;()`\"|=#✓✔✅—–-]")
_CLAUSE_END = re.compile(r"[.;,](?:\s+|$)|[()]|\bbut\b")
_DENIAL = re.compile(r"\b(?:no|not|non|never|nor|without|nothing|none|zero|free|if|unless)\b|n['’]t|(?<![\d.])0\b")
_MENDED = re.compile(
    r"\b(?:fix|remov|delet|dropp|resolv|repair|replac)(?:ed|ing)\b"
    r"|\b(?:now|earlier|previous|previously|at first|after|until|would)\b"
)


def is_plain(text: str, words: str = "") -> bool:
    """Whether it is empty or only says that all is well, so that it takes nothing back. It may also use `words`."""
    own, rest = words.lower().split(), _DATE.sub("", _ALL_CLEAR.sub("", text.lower()))
    return all(token in own or _PLAIN.fullmatch(token) for token in _TOKEN.findall(rest))


def admits(text: str, fault: str, subject: str = "") -> bool:
    """Whether a clause about the `subject` states the `fault`, and nothing denies it or calls it past.

    Both are regular expressions.
    """
    text = " ".join(text.lower().split())
    clauses = (each for each in _CLAUSE_END.split(text) if re.search(subject, each, re.IGNORECASE))
    stated = any(re.search(fault, each) and not _DENIAL.search(re.sub(fault, "", each)) for each in clauses)
    return stated and not _MENDED.search(text)


def unsure(message: str) -> NoReturn:
    print(message)
    sys.exit(UNSURE)
