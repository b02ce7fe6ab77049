"""How long to wait before the next try."""

import math
import random
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from redcode.models.failures import Cause, Failure

_LONGEST_WAIT = 300.0
"""A longer wait means a daily limit or an outage, so it is better to stop and resume the run later."""

# A separate generator, so that retries never disturb a seeded one.
_jitter = random.Random()


def is_retryable(failure: Failure) -> bool:
    temporary = (Cause.TRANSIENT, Cause.UNFINISHED, Cause.RATE_LIMIT)
    return failure.cause in temporary and (failure.retry_after or 0) <= _LONGEST_WAIT


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Returns the seconds that the server asks us to wait, or None if no header gives a valid time."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit) and seconds >= 0:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        # Use the server's clock if it sends a date, since ours may differ.
        now = _moment(headers["date"]) if "date" in headers else datetime.now(UTC)
        return max(0.0, (_moment(headers["retry-after"]) - now).total_seconds())
    return None


def _moment(text: str) -> datetime:
    moment = parsedate_to_datetime(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def delay(failure: Failure, retries_done: int) -> float:
    if failure.retry_after is not None:
        return failure.retry_after * _jitter.uniform(1, 1.25)
    # Most rate limits are counted per minute, and five waits that start at 2 s last longer than that.
    first = 2.0 if failure.cause is Cause.RATE_LIMIT else 0.25
    return min(first * 2.0 ** min(retries_done, 16), 60.0) * _jitter.uniform(1, 1.5)
