from datetime import UTC, datetime, timedelta

import pytest
from logslice.times import parse_duration, parse_moment, parse_timestamp


def test_the_parts_of_a_duration_add_up():
    assert parse_duration("1h30m") == timedelta(minutes=90)


def test_a_duration_needs_a_unit():
    with pytest.raises(ValueError):
        parse_duration("15")


def test_a_timestamp_without_an_offset_is_utc():
    assert parse_timestamp("2026-03-02 09:00") == parse_timestamp("2026-03-02T10:00+01:00")


def test_a_duration_counts_back_from_now():
    assert parse_moment("2d", now=datetime(2026, 3, 4, tzinfo=UTC)) == datetime(2026, 3, 2, tzinfo=UTC)
