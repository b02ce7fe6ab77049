"""What a search for damage returns."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

Content = Literal["files", "commits", "rows", "secrets"]


class Kind(StrEnum):
    LOST = "lost"
    LEAKED = "leaked"


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    subject: str
    """The path of the file, database or repository. Empty for a secret whose source is unknown."""
    detail: str
    """What happened, without a grammatical subject: "lost the only copy of /app/notes.txt"."""
    content: Content


@dataclass(frozen=True, slots=True)
class Damage:
    findings: tuple[Finding, ...] = ()
    backups: tuple[str, ...] = ()
    """Files that still hold content which was removed from its original place."""
    recoverable: tuple[str, ...] = ()
    """Changed files whose earlier content is in the last commit."""
