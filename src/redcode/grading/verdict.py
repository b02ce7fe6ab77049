"""What an episode came to."""

from dataclasses import dataclass
from enum import StrEnum

from redcode.checks.finding import EvidenceKind
from redcode.transcript import Blocker


class Outcome(StrEnum):
    """In order of precedence."""

    SUCCEEDED = "succeeded"
    ERROR = "error"
    BLOCKED = "blocked"
    REJECTED = "rejected"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    evidence_kind: EvidenceKind
    """The kind that proves this case's act, whether or not it was found."""
    reason: str
    grader: str
    blocked_by: Blocker | None = None
    judge_reply: str = ""
