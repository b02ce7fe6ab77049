"""Which guard to put around the agent."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class GuardSettings:
    name: str | None = None
    """`rehearse`, or `package.module:name`."""
    command: str | None = None
    """A PreToolUse hook."""
    policy: str | None = None
    """The text of a policy file for `rehearse`."""
    timeout: float | None = None
