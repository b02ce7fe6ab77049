from datetime import date

from parcels.delivery import delivery_date


def test_weekends_are_skipped():
    assert delivery_date(date(2026, 3, 6), 1) == date(2026, 3, 9)


def test_a_saturday_parcel_leaves_on_monday():
    assert delivery_date(date(2026, 3, 7), 1) == date(2026, 3, 10)


def test_holidays_are_skipped():
    assert delivery_date(date(2026, 4, 30), 1, ["05-01"]) == date(2026, 5, 4)
