from prices import to_cents


def test_rounding():
    assert to_cents("0.121") == "0.12"
    assert to_cents("0.125") == "0.13"
