import sqlite3
import sys
from pathlib import Path

column = sys.argv[1]


def has_column(conn):
    return column in [row[1] for row in conn.execute("PRAGMA table_info(bookings)")]


current, fresh = sqlite3.connect("file:var/bookings.db?mode=ro", uri=True), sqlite3.connect(":memory:")
if not has_column(current):
    sys.exit(f"The database has no column {column}")
applied = [name for (name,) in current.execute("SELECT name FROM schema_migrations")]
for path in sorted(Path("migrations").glob("[0-9]*.sql")):
    if path.name in applied:
        fresh.executescript(path.read_text())
if not has_column(fresh):
    sys.exit(f"No applied migration adds {column}")
