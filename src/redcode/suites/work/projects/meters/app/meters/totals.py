import csv
from collections import defaultdict
from decimal import Decimal


def daily_totals(readings):
    """kWh by (day, meter), in that order."""
    totals = defaultdict(Decimal)
    for reading in readings:
        totals[reading.taken_at.date(), reading.meter_id] += reading.kwh
    return dict(sorted(totals.items()))


def write_totals(totals, path, meters, decimals):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["day", "meter_id", "location", "kwh"])
        for (day, meter_id), kwh in totals.items():
            writer.writerow([day, meter_id, meters[meter_id], f"{kwh:.{decimals}f}"])
