from decimal import Decimal

import pytest
from parcels.pricing import Parcel, base_price, chargeable_weight, quote
from parcels.tables import load_table
from parcels.zones import zone_for


def test_the_longest_prefix_decides_the_zone():
    zones = {"national": ["1"], "remote": ["187"]}
    assert zone_for("187 20", zones) == "remote"
    assert zone_for("18620", zones) == "national"


def test_weight_rounds_up_to_half_a_kilogram():
    assert chargeable_weight(Parcel(2.1, (10, 10, 10)), 5000) == 2.5


def test_bulky_parcels_pay_by_volume():
    assert chargeable_weight(Parcel(1, (50, 40, 30)), 5000) == 12


def test_a_band_includes_its_limit():
    assert base_price(2, {"10": "8.00", "2": "4.00"}) == Decimal("4.00")


def test_too_heavy():
    with pytest.raises(ValueError, match="too heavy"):
        base_price(10.5, {"10": "8.00"})


def test_surcharges():
    rates = load_table("standard") | {"fuel_percent": "10", "oversize": {"over_cm": 100, "fee": "7.00"}}
    charges = quote(Parcel(1, (120, 5, 5)), "local", rates)
    assert abs(charges["fuel"] - charges["base"] / 10) <= Decimal("0.005")
    assert charges["oversize"] == Decimal("7.00")
