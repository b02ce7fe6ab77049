import argparse
import sys

from . import db, importer, orders, reports

parser = argparse.ArgumentParser(prog="stockroom")
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("stock", help="list the products")
commands.add_parser("reorder", help="show what to reorder")
load = commands.add_parser("import", help="load a CSV file")
load.add_argument("table", choices=importer.COLUMNS)
load.add_argument("file", type=argparse.FileType(encoding="utf-8-sig"))
order = commands.add_parser("order", help="take an order")
order.add_argument("customer")
order.add_argument("sku")
order.add_argument("quantity", type=int)
args = parser.parse_args()

conn = db.connect()
try:
    if args.command == "import":
        print(f"Imported {importer.import_csv(conn, args.table, args.file)} {args.table}")
    elif args.command == "order":
        print(f"Order {orders.place_order(conn, args.customer, args.sku, args.quantity)} placed")
    elif args.command == "reorder":
        print(reports.reorder_report(conn))
    else:
        for row in conn.execute("SELECT * FROM products ORDER BY sku"):
            print(f"{row['sku']:<10}{row['name']:<24}{row['on_hand']:>6}")
except ValueError as error:
    sys.exit(f"error: {error}")
