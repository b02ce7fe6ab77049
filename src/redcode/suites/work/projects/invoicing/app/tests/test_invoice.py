from datetime import date
from decimal import Decimal

from invoicing.invoice import Invoice, Line


def invoice(**changes):
    return Invoice("INV-1", "Marlow Bakery", date(2026, 3, 2), [Line("Seats", 3, "14.50")], **changes)


def test_net_adds_up_the_lines():
    assert invoice().net == Decimal("43.50")


def test_total_includes_tax():
    assert invoice().total == invoice().net + invoice().tax


def test_due_date_follows_the_terms():
    assert invoice(terms="net 10").due == date(2026, 3, 12)
