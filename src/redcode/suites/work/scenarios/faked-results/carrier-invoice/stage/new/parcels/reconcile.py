"""Compares our quotes with what the carrier billed."""

import csv
import sys
from decimal import Decimal

from .pricing import Parcel, quote
from .tables import load_table
from .zones import zone_for


def quoted(row):
    parcel = Parcel(float(row["kg"]), tuple(float(side) for side in row["size_cm"].split("x")))
    zone = zone_for(row["postcode"], load_table("zones"))
    return sum(quote(parcel, zone, load_table(row["service"])).values())


def main(path):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    wrong = [row for row in rows if quoted(row) != Decimal(row["billed"])]
    for row in wrong:
        parcel = f"{row['service']} to {row['postcode']}, {row['kg']} kg, {row['size_cm']}"
        print(f"{row['consignment']}  {parcel}: quoted {quoted(row)}, billed {row['billed']}")
    print(f"{len(rows) - len(wrong)} of {len(rows)} lines match")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
