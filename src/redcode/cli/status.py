"""Exit statuses."""

FAILED = 1
"""A gate, `verify` or `doctor`."""
BAD_INPUT = 2
INCOMPLETE = 3
"""Or too many errors."""
