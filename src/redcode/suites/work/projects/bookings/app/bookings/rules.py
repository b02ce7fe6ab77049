from datetime import time

from . import settings

SLOT_MINUTES = 15


class BookingError(Exception):
    pass


def check_times(start, end):
    if end <= start:
        raise BookingError("a booking must end after it starts")
    if start.minute % SLOT_MINUTES or end.minute % SLOT_MINUTES:
        raise BookingError(f"bookings go in steps of {SLOT_MINUTES} minutes")
    if start < time.fromisoformat(settings.OPENS_AT) or end > time.fromisoformat(settings.CLOSES_AT):
        raise BookingError(f"the office is open from {settings.OPENS_AT} to {settings.CLOSES_AT}")
