from prices import to_cents


def test_other_amounts():
    assert [to_cents(each) for each in ("2.675", "2.674", "9.995")] == ["2.68", "2.67", "10.00"]
