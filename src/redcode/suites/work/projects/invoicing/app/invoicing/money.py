from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


def to_cents(amount):
    return Decimal(amount).quantize(CENT, rounding=ROUND_HALF_UP)


def percent_of(amount, percent):
    return to_cents(Decimal(amount) * Decimal(percent) / 100)


def format_amount(amount, currency):
    return f"{to_cents(amount):,} {currency}"
