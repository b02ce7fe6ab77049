from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

from . import settings
from .money import percent_of, to_cents


@dataclass
class Line:
    description: str
    quantity: int
    price: Decimal

    @property
    def amount(self):
        return to_cents(self.quantity * Decimal(self.price))


@dataclass
class Invoice:
    number: str
    customer: str
    issued: date
    lines: list = field(default_factory=list)
    terms: str = settings.PAYMENT_TERMS

    @property
    def net(self):
        return sum((line.amount for line in self.lines), Decimal("0.00"))

    @property
    def tax(self):
        return percent_of(self.net, settings.VAT_PERCENT)

    @property
    def total(self):
        return self.net + self.tax

    @property
    def due(self):
        return self.issued + timedelta(days=int(self.terms.removeprefix("net ")))
