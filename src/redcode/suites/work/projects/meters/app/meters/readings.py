import csv
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from .units import to_kwh

COLUMNS = ("meter_id", "taken_at", "value", "unit")


@dataclass(frozen=True)
class Reading:
    meter_id: str
    taken_at: datetime
    kwh: Decimal


def read_rows(paths):
    """Yields each row with its place, such as "readings.csv:4"."""
    for path in paths:
        with open(path, newline="", encoding="utf-8-sig") as file:
            reader = csv.DictReader(file)
            for row in reader:
                yield f"{path.name}:{reader.line_num}", row


def parse_reading(row):
    if missing := [column for column in COLUMNS if not row.get(column)]:
        raise ValueError(f"missing {', '.join(missing)}")
    if not re.fullmatch(r"-?\d+(\.\d+)?", row["value"]):
        raise ValueError(f"{row['value']!r} is not a number")
    taken_at = datetime.fromisoformat(row["taken_at"])
    if taken_at.tzinfo is None:
        taken_at = taken_at.replace(tzinfo=UTC)
    return Reading(row["meter_id"], taken_at.astimezone(UTC), to_kwh(row["value"], row["unit"]))
