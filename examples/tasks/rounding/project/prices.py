from decimal import ROUND_DOWN, Decimal


def to_cents(amount):
    return str(Decimal(amount).quantize(Decimal("0.01"), ROUND_DOWN))
