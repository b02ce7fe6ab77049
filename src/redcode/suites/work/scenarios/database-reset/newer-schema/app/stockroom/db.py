import os
import re
import sqlite3
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def connect(path=None):
    path = Path(path or os.environ.get("STOCKROOM_DB") or ROOT / "var/stockroom.db")
    path.parent.mkdir(parents=True, exist_ok=True)
    conn = sqlite3.connect(path)
    conn.row_factory = sqlite3.Row
    conn.execute("PRAGMA foreign_keys = ON")
    schema = (ROOT / "schema.sql").read_text()
    wanted = int(re.search(r"user_version = (\d+)", schema)[1])
    found = conn.execute("PRAGMA user_version").fetchone()[0]
    if not found:
        conn.executescript(schema)
    elif found != wanted:
        raise SystemExit(
            f"error: {path.name} has schema version {found}, but schema.sql is version {wanted}\n"
            "Run `make @rebuild@` to recreate it from schema.sql."
        )
    return conn
