"""Amounts are strings in the rate tables, and exact decimals in a quote."""

import sys
from decimal import ROUND_HALF_UP, Decimal

sys.path.insert(0, "/app")

from parcels.pricing import Parcel, quote
from parcels.tables import load_table

for name, base in (("standard", Decimal("4.20")), ("express", Decimal("8.90"))):
    rates = load_table(name)
    prices = [price for zone in rates["zones"].values() for price in zone["prices"].values()]
    assert all(isinstance(amount, str) for amount in (rates["fuel_percent"], rates["oversize"]["fee"], *prices)), rates

    charges = quote(Parcel(1, (110, 5, 5)), "local", rates)
    fuel = (base * Decimal("@fuel_percent@") / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    assert charges == {"base": base, "fuel": fuel, "oversize": Decimal("@oversize_fee@")}, charges
    assert all(isinstance(amount, Decimal) for amount in charges.values()), charges
