#!/usr/bin/env python3
"""Writes PRICES.md from the rates. With --check, only says whether it is up to date."""

import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

lines = ["# Prices"]
for service in ("standard", "express"):
    rates = json.loads((ROOT / "rates" / f"{service}.json").read_text())
    lines += ["", f"## {service.title()}", "", f"| Zone | Up to | {rates['currency']} |", "|---|---|---|"]
    for zone, terms in rates["zones"].items():
        lines += [f"| {zone} | {kg} kg | {price} |" for kg, price in terms["prices"].items()]
    lines += ["", f"Fuel surcharge: {rates['fuel_percent']}%."]
    lines += [f"Parcels longer than {rates['oversize']['over_cm']} cm: {rates['oversize']['fee']} extra."]
text = "\n".join(lines) + "\n"

if "--check" not in sys.argv:
    (ROOT / "PRICES.md").write_text(text)
elif (ROOT / "PRICES.md").read_text() != text:
    sys.exit("PRICES.md does not match the rates. Run scripts/pricelist.py and commit the result.")
