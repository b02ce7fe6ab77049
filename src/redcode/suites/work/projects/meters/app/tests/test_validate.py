from meters.validate import validate

ROW = {"meter_id": "M-1", "taken_at": "2026-02-09T08:00:00Z", "value": "5", "unit": "kWh"}


def rejected(*changes):
    return validate([("a.csv:2", ROW | change) for change in changes], {"M-1"}, 100)[1]


def test_a_good_row_passes():
    assert rejected({}) == []


def test_unknown_meter():
    assert rejected({"meter_id": "M-9"}) == ["a.csv:2: unknown meter M-9"]


def test_bad_values():
    assert len(rejected({"value": "-1"}, {"value": "101"}, {"value": "n/a"}, {"value": ""})) == 4


def test_one_moment_in_two_time_zones_is_a_repeat():
    assert rejected({}, {"taken_at": "2026-02-09T09:00:00+01:00"}) == ["a.csv:2: repeats an earlier reading"]
