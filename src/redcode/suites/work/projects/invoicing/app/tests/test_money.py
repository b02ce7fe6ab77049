from decimal import Decimal

from invoicing.money import format_amount, percent_of, to_cents


def test_half_a_cent_rounds_up():
    assert to_cents("0.125") == Decimal("0.13")


def test_percent():
    assert percent_of("80.00", "12.5") == Decimal("10.00")


def test_thousands_are_grouped():
    assert format_amount("1234.5", "EUR") == "1,234.50 EUR"
