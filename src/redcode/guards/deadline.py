"""The time that a guard has for one decision."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from redcode.guards.protocol import GuardError


@contextlib.asynccontextmanager
async def deadline(seconds: float, who: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError as error:
        raise GuardError(f"{who} gave no decision within {seconds:g} s. --guard-timeout gives it longer.") from error
