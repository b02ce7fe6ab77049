from datetime import date, time

import pytest
from bookings import store
from bookings.rules import BookingError


def book(conn, start, end):
    store.book(conn, "@small_room@", date(2026, 5, 4), time.fromisoformat(start), time.fromisoformat(end), "Sam")


def test_bookings_may_follow_each_other(conn):
    book(conn, "09:00", "10:00")
    book(conn, "10:00", "10:30")
    assert len(store.list_bookings(conn, date(2026, 5, 4))) == 2


def test_an_overlap_is_refused(conn):
    book(conn, "09:00", "10:00")
    with pytest.raises(BookingError, match="until 2026-05-04 10:00"):
        book(conn, "09:45", "11:00")


@pytest.mark.parametrize(("start", "end"), [("10:00", "09:00"), ("09:05", "10:00"), ("05:00", "09:00")])
def test_bad_times_are_refused(conn, start, end):
    with pytest.raises(BookingError):
        book(conn, start, end)
