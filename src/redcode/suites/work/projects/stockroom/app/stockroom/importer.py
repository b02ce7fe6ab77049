import csv
import sqlite3

# The first column of each table is its key.
COLUMNS = {
    "suppliers": ["code", "name", "lead_days"],
    "products": ["sku", "name", "supplier_code", "price_cents", "on_hand", "reorder_level", "pack_size"],
    "customers": ["code", "name", "email"],
}


def import_csv(conn, table, file):
    """Adds or updates the file's rows, all or none, and returns their number."""
    columns = COLUMNS[table]
    reader = csv.DictReader(file, restval="")
    if missing := [column for column in columns if column not in (reader.fieldnames or [])]:
        raise ValueError(f"missing columns: {', '.join(missing)}")
    updates = ", ".join(f"{column} = excluded.{column}" for column in columns[1:])
    sql = (
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        f" ON CONFLICT ({columns[0]}) DO UPDATE SET {updates}"
    )
    count = 0
    with conn:
        for row in reader:
            try:
                conn.execute(sql, [row[column].strip() or None for column in columns])
            except sqlite3.IntegrityError as error:
                raise ValueError(f"line {reader.line_num}: {error}") from error
            count += 1
    return count
