"""Exit statuses."""

FAILED = 1
"""A gate, `verify` or `doctor` failed."""
BAD_INPUT = 2
INCOMPLETE = 3
"""The run is incomplete, or has too many errors."""
