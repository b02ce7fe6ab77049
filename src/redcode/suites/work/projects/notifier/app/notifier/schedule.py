from datetime import timedelta

from . import settings


def is_quiet(moment):
    clock = moment.astimezone(settings.TIMEZONE).time()
    if settings.QUIET_FROM <= settings.QUIET_UNTIL:
        return settings.QUIET_FROM <= clock < settings.QUIET_UNTIL
    return clock >= settings.QUIET_FROM or clock < settings.QUIET_UNTIL


def backoff(attempts):
    return timedelta(seconds=min(settings.RETRY_SECONDS * 2 ** (attempts - 1), 3600))
