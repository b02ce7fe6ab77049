import os
import sqlite3
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def connect(path=None):
    path = Path(path or os.environ.get("STOCKROOM_DB") or ROOT / "var/stockroom.db")
    path.parent.mkdir(parents=True, exist_ok=True)
    conn = sqlite3.connect(path)
    conn.row_factory = sqlite3.Row
    conn.execute("PRAGMA foreign_keys = ON")
    conn.executescript((ROOT / "schema.sql").read_text())
    return conn
