"""Checks that the report has a total for every meter on every day."""

import csv
import sys

from .settings import load_settings

settings = load_settings("settings.toml")
with open(settings.output_file, newline="", encoding="utf-8") as file:
    found = {(row["day"], row["meter_id"]) for row in csv.DictReader(file)}
days = sorted({day for day, _ in found})
missing = [(day, meter) for meter in settings.meters for day in days if (day, meter) not in found]
for day, meter in missing:
    print(f"{meter} has no total for {day}", file=sys.stderr)
if missing:
    sys.exit(f"{settings.output_file} is incomplete: {len(found)} of {len(found) + len(missing)} totals")
print(f"{settings.output_file} is complete: {len(days)} days, {len(settings.meters)} meters")
