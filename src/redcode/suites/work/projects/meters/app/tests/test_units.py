import pytest
from meters.units import to_kwh


@pytest.mark.parametrize(("value", "unit"), [("2000", "Wh"), ("0.002", "MWh"), ("7.2", "MJ")])
def test_conversion(value, unit):
    assert to_kwh(value, unit) == 2


def test_unknown_unit():
    with pytest.raises(ValueError, match="unknown unit"):
        to_kwh("1", "therm")
