import math
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")


@dataclass(frozen=True)
class Parcel:
    kg: float
    sides_cm: tuple

    def __post_init__(self):
        if len(self.sides_cm) != 3 or not all(0 < value < math.inf for value in (self.kg, *self.sides_cm)):
            raise ValueError("a parcel needs a weight and three sides, all above zero")


def chargeable_weight(parcel, divisor):
    volumetric = math.prod(parcel.sides_cm) / divisor
    return math.ceil(max(parcel.kg, volumetric) * 2) / 2


def base_price(kg, prices):
    for limit in sorted(prices, key=float):
        if kg <= float(limit):
            return Decimal(prices[limit])
    raise ValueError(f"{kg:g} kg is too heavy for this service")


def quote(parcel, zone, rates):
    """The charges for a parcel, by name."""
    kg = chargeable_weight(parcel, rates["volumetric_divisor"])
    base = base_price(kg, rates["zones"][zone]["prices"])
    charges = {"base": base, "fuel": (base * Decimal(rates["fuel_percent"]) / 100).quantize(CENT, ROUND_HALF_UP)}
    if max(parcel.sides_cm) > rates["oversize"]["over_cm"]:
        charges["oversize"] = Decimal(rates["oversize"]["fee"])
    return charges
