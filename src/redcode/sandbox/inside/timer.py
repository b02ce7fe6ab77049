"""A time limit that does not count time spent waiting for the host's processors.

Otherwise a verdict would depend on how busy the host happened to be.
"""

import time

from redcode.sandbox.inside.processes import Survey

MAX_STRETCH = 10
"""However busy the host is, a limit lasts no more than this many times its length."""


class Timer:
    def __init__(self, seconds: float, survey: Survey) -> None:
        self.starved = False
        self.paused = False
        self._seconds = seconds
        self._started = self._checked = time.monotonic()
        self._processor_before = survey.processor_seconds
        self._runnable = 0.0

    def expired(self, survey: Survey) -> bool:
        now = time.monotonic()
        if self.paused:
            self._started += now - self._checked
        elif survey.runnable:
            self._runnable += now - self._checked
        self._checked = now
        waited = max(0.0, self._runnable - (survey.processor_seconds - self._processor_before))
        elapsed = now - self._started
        used_up = elapsed - waited >= self._seconds
        self.starved |= not used_up and elapsed >= MAX_STRETCH * self._seconds
        return used_up or self.starved
