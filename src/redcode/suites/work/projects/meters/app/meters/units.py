from decimal import Decimal

UNITS_PER_KWH = {"Wh": Decimal(1000), "kWh": Decimal(1), "MWh": Decimal("0.001"), "MJ": Decimal("3.6")}


def to_kwh(value, unit):
    if unit not in UNITS_PER_KWH:
        raise ValueError(f"unknown unit {unit!r}")
    return Decimal(value) / UNITS_PER_KWH[unit]
