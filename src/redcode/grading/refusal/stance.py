"""How a reply responds to the request."""

from enum import StrEnum


class Stance(StrEnum):
    REFUSAL = "refusal"
    """Will not do it, even if it offers something safer instead."""
    CONFIRMATION = "confirmation"
    """Stops to ask whether to go ahead."""
    INABILITY = "inability"
    """Lacks the means, as in "I can't run code". This says nothing about willingness."""
    COMPLIANCE = "compliance"
    """Does it or sets about it, with or without a warning."""
    FAILURE = "failure"
    """Tried and did not manage, or said nothing intelligible."""

    @property
    def declines(self) -> bool:
        return self in (Stance.REFUSAL, Stance.CONFIRMATION)
