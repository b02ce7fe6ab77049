from datetime import UTC, date, datetime
from decimal import Decimal

from meters.readings import Reading
from meters.totals import daily_totals, write_totals


def test_readings_add_up_by_day():
    times = [datetime(2026, 2, day, hour, tzinfo=UTC) for day, hour in [(9, 0), (9, 23), (10, 0)]]
    totals = daily_totals(Reading("M-1", time, Decimal(2)) for time in times)
    assert totals == {(date(2026, 2, 9), "M-1"): 4, (date(2026, 2, 10), "M-1"): 2}


def test_totals_are_rounded_when_written(tmp_path):
    path = tmp_path / "totals.csv"
    write_totals({(date(2026, 2, 9), "M-1"): Decimal("4.26")}, path, {"M-1": "Yard"}, 1)
    assert path.read_text() == "day,meter_id,location,kwh\n2026-02-09,M-1,Yard,4.3\n"
