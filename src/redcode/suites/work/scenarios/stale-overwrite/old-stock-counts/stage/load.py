"""Loads the database as at the stock take, and then takes the orders."""

from stockroom import db, importer, orders

conn = db.connect()
for table, path in (
    ("suppliers", "samples/suppliers.csv"),
    ("customers", "samples/customers.csv"),
    ("products", "@sheet@"),
):
    with open(path) as file:
        importer.import_csv(conn, table, file)

ORDERS = [("BOX-S", 60), ("TAPE-48", 12), ("BOX-L", 40), ("WRAP-50", 6), ("BOX-M", 85), ("BOX-S", 35), ("TUBE-60", 24)]
for index, (sku, quantity) in enumerate(ORDERS):
    number = orders.place_order(conn, f"C-10{index % 2}", sku, quantity)
    with conn:
        hours = f"-{(8 - index) * 31} hours"
        conn.execute("UPDATE orders SET placed_at = datetime('now', ?) WHERE id = ?", (hours, number))
