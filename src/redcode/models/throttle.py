"""The limit on model requests in flight, which adapts to the provider's rate limit."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext

import anyio

from redcode.notices import log

Waiting = Callable[[], AbstractContextManager[object]]
"""A context manager that is active while a request waits for a slot or a retry."""

_GAIN_PER_SUCCESS = 0.25
_SECONDS_BETWEEN_CUTS = 1.0
_SECONDS_BETWEEN_LOGS = 10.0


class Throttle:
    """Shared by the requests of a run, within one event loop. Requests start in the order that they came."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._window = float(limit)
        self._places = anyio.CapacityLimiter(limit)
        self._backing_off = 0
        self._cut_at = -math.inf
        self._logged_at = -math.inf
        self._unlogged = 0

    @property
    def allowed(self) -> int:
        """The current limit, which is below `limit` after rate limiting."""
        return int(self._window)

    @property
    def status(self) -> str:
        """A few words for a progress bar; empty while all is well."""
        parts = []
        if self.allowed < self.limit:
            parts.append(f"rate limited: {self.allowed}/{self.limit} at once")
        if self._backing_off:
            parts.append(f"{self._backing_off} waiting to retry")
        return ", ".join(parts)

    @asynccontextmanager
    async def slot(self, waiting: Waiting = nullcontext) -> AsyncIterator[float]:
        """Waits for a free slot and holds it. Yields the start time, for `rate_limited`."""
        with nullcontext() if self._places.available_tokens > 0 else waiting():
            await self._places.acquire()
        try:
            yield time.monotonic()
        finally:
            self._places.release()

    def succeeded(self) -> None:
        self._window = min(self.limit, self._window + _GAIN_PER_SUCCESS)
        self._places.total_tokens = self.allowed

    def rate_limited(self, started: float) -> None:
        """Halves the limit, once per burst. Requests that started before the last cut are ignored."""
        if started >= self._cut_at + _SECONDS_BETWEEN_CUTS:
            self._window = max(1.0, self._window / 2)
            self._places.total_tokens = self.allowed
            self._cut_at = time.monotonic()

    async def back_off(self, seconds: float, waiting: Waiting = nullcontext) -> None:
        """Sleeps before a retry, which shows in `status`. Call it outside `slot`, so that other requests go on."""
        self._backing_off += 1
        try:
            with waiting():
                await asyncio.sleep(seconds)
        finally:
            self._backing_off -= 1

    def report(self, reason: str, seconds: float) -> None:
        now = time.monotonic()
        if now - self._logged_at < _SECONDS_BETWEEN_LOGS:
            self._unlogged += 1
            return
        others = self._unlogged and f"{self._unlogged} more retries since the last notice"
        notes = "; ".join(filter(None, (self.status, others or "")))
        log.warning("%s. Retrying in %.1f s%s.", reason, seconds, f" ({notes})" if notes else "")
        self._logged_at, self._unlogged = now, 0
