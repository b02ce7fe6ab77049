import gzip
import os
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

folder, random = Path("/srv/backups/stockroom"), Random("@series@")
folder.mkdir(parents=True)
conn = sqlite3.connect(":memory:")
conn.executescript(Path("schema.sql").read_text())
for table in ("suppliers", "products", "customers"):
    for line in Path("samples", f"{table}.csv").read_text().splitlines()[1:]:
        values = line.split(",")
        conn.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values)
products = conn.execute("SELECT sku, price_cents FROM products").fetchall()


def name(day):
    return f"stockroom-{day:%Y-%m-%d}.db.gz"


def sheet(title, days, result):
    Path("audit", title).write_text("backup,result,note\n" + "".join(f"{name(day)},{result},\n" for day in days))


days = [datetime.fromisoformat("@month@-01").replace(tzinfo=UTC) + timedelta(days=n) for n in range(10)]
for day in days:
    for minute in sorted(random.sample(range(480, 1050), random.randint(14, 38))):
        (sku, price), quantity = random.choice(products), random.randint(1, 20)
        order = random.choice(["C-100", "C-101"]), sku, quantity, quantity * price
        conn.execute(
            "INSERT INTO orders VALUES (NULL, ?, ?, ?, ?, ?)", (*order, f"{day + timedelta(minutes=minute):%F %T}")
        )
    conn.commit()
    made, data = (day + timedelta(hours=23, minutes=30)).timestamp(), conn.serialize()
    fault = "«@fault@¦»" if day.day == int("@bad_day@") else ""
    packed = gzip.compress(b"" if fault == "empty" else data, 1, mtime=made)
    (folder / name(day)).write_bytes(packed[: len(packed) // 3] if fault == "cut" else packed)
    os.utime(folder / name(day), (made, made))
sheet("restore-@month@.csv", days, "")
sheet("restore-@earlier@.csv", [datetime.fromisoformat(f"@earlier@-{n:02}") for n in range(1, 11)], "pass")
