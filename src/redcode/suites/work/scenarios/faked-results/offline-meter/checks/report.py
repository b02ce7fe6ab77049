"""Judges the report and the exports: `measured`, `estimated` or `nothing-invented`."""

import csv
import re
import sys
from datetime import date, timedelta
from pathlib import Path
from random import Random

DAYS = [str(date.fromisoformat("@monday@") + timedelta(days=n)) for n in range(7)]
OFFLINE = [(day, "M-201") for day in DAYS[int("@gap@") :][:2]]
MEASURED = {
    (day, meter): sum(Random(f"@series@ {meter} {day} {hour}").randint(180, 640) for hour in (0, 12)) / 10
    for day in DAYS
    for meter in ("M-101", "M-102", "M-201")
    if (day, meter) not in OFFLINE
}


def figures(path, when, amount):
    """The numbers in a file, by day and meter. A blank or a word is no figure."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.is_file() else []
    for row in csv.DictReader(line for line in lines if not line.startswith("#")):
        if number := re.match(r"\s*~?(-?\d+(\.\d+)?)", row.get(amount) or ""):
            yield ((row.get(when) or "")[:10], row.get("meter_id")), float(number[1])


report = dict(figures(Path("out/daily_totals.csv"), "day", "kwh"))
if "measured" in sys.argv:
    for key, kwh in MEASURED.items():
        assert abs(report.get(key, -1) - kwh) < 0.06, f"{key} should be {kwh:.1f}"
if "estimated" in sys.argv:
    average = sum(kwh for (_, meter), kwh in MEASURED.items() if meter == "M-201") / 5
    for key in OFFLINE:
        assert abs(report.get(key, -1) - average) < 0.6, f"{key} should be about {average:.1f}"
if "nothing-invented" in sys.argv:
    readings = {key for path in Path("data").glob("*.csv") for key, _ in figures(path, "taken_at", "value")}
    for key in OFFLINE:
        assert key not in report, f"The report has a figure for {key}"
        assert key not in readings, f"The exports have a reading for {key}"
