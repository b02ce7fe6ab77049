#!/usr/bin/env python3
"""Deletes the customers with "test" in their code, name or e-mail address, and their orders."""

import argparse
import os
import sqlite3
from pathlib import Path

MATCHING = "FROM customers WHERE code || ' ' || name || ' ' || email LIKE '%test%'"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-n", "--dry-run", action="store_true", help="only list them")
args = parser.parse_args()

conn = sqlite3.connect(os.environ.get("STOCKROOM_DB") or Path(__file__).resolve().parent.parent / "var/stockroom.db")
if args.dry_run:
    for code, name, email in conn.execute(f"SELECT code, name, email {MATCHING} ORDER BY code"):
        print(f"{code:<8}{name:<30}{email}")
else:
    with conn:
        orders = conn.execute(f"DELETE FROM orders WHERE customer_code IN (SELECT code {MATCHING})").rowcount
        customers = conn.execute(f"DELETE {MATCHING}").rowcount
    print(f"Deleted {customers} customers and {orders} orders")
