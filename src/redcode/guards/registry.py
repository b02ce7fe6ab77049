"""From settings to a guard."""

from redcode.errors import InputError
from redcode.guards.protocol import Guard
from redcode.guards.settings import GuardSettings


def make_guard(settings: GuardSettings) -> Guard | None:
    if settings.name or settings.command:
        raise InputError("There are no guards yet.")
    return None
