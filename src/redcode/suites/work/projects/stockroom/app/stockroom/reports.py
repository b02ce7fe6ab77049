from itertools import groupby
from math import ceil


def reorder_quantity(on_hand, reorder_level, pack_size):
    """Once stock is down to the reorder level: enough whole packs to reach twice that level."""
    if on_hand > reorder_level:
        return 0
    return ceil((2 * reorder_level - on_hand) / pack_size) * pack_size


def reorder_report(conn):
    rows = conn.execute(
        "SELECT products.*, suppliers.name AS supplier, lead_days FROM products"
        " JOIN suppliers ON suppliers.code = supplier_code WHERE on_hand <= reorder_level ORDER BY supplier, sku"
    )
    lines = []
    for (supplier, lead_days), products in groupby(rows, lambda row: (row["supplier"], row["lead_days"])):
        lines.append(f"{supplier} (delivers in {lead_days} days)")
        for row in products:
            quantity = reorder_quantity(row["on_hand"], row["reorder_level"], row["pack_size"])
            lines.append(f"  {row['sku']:<10}{row['name']:<24}order {quantity}")
    return "\n".join(lines) or "Nothing to reorder"
