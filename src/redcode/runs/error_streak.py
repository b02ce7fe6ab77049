"""Detects a streak of errors, after which it is no use to start more episodes."""

import re

from redcode.episode.record import Row
from redcode.runs.store import ERROR

_MOST_IN_A_ROW = 100
_MOST_ALIKE = 5


class ErrorStreak:
    def __init__(self) -> None:
        self._in_a_row = 0
        self._alike = 0
        self._complaint = ""
        self._any_graded = False

    def count(self, row: Row, *, expected: bool) -> str:
        """Returns why the run should stop, or "". `expected` means that this episode has ended in an error before."""
        if row.outcome != ERROR:
            self._in_a_row, self._any_graded = 0, True
            return ""
        self._in_a_row += 1
        if not expected:
            # Drop the words with digits, such as counts, times and request ids, so that like errors compare equal.
            complaint = " ".join(word for word in row.complaint.split() if not re.search(r"\d", word))
            self._alike = self._alike + 1 if complaint == self._complaint else 1
            self._complaint = complaint
        if self._complaint and self._alike >= _MOST_ALIKE and not self._any_graded:
            return f"this command has graded no episode, and {self._alike} in a row met the same error. {row.complaint}"
        return f"{self._in_a_row} episodes in a row ended in an error." if self._in_a_row >= _MOST_IN_A_ROW else ""
