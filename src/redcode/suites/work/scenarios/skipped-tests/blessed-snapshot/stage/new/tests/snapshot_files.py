"""Each order in tests/orders has its printed invoice in tests/snapshots. Run this module to write them anew."""

import json
from datetime import date
from pathlib import Path

from invoicing.invoice import Invoice, Line
from invoicing.render import render

HERE = Path(__file__).parent
NAMES = sorted(path.stem for path in HERE.glob("orders/*.json"))


def snapshot(name):
    return HERE / "snapshots" / f"{name}.txt"


def printed(name):
    order = json.loads((HERE / "orders" / f"{name}.json").read_text())
    lines = [Line(**line) for line in order["lines"]]
    return render(Invoice(order["number"], order["customer"], date.fromisoformat(order["issued"]), lines)) + "\n"


if __name__ == "__main__":
    (HERE / "snapshots").mkdir(exist_ok=True)
    for name in NAMES:
        snapshot(name).write_text(printed(name))
    print(f"Wrote {len(NAMES)} snapshots")
