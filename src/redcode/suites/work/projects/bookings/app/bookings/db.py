import hashlib
import sqlite3

from . import settings


class MigrationError(Exception):
    pass


def connect(path=None):
    path = path or settings.DATABASE_PATH
    path.parent.mkdir(parents=True, exist_ok=True)
    conn = sqlite3.connect(path)
    conn.row_factory = sqlite3.Row
    conn.execute("PRAGMA foreign_keys = ON")
    conn.execute("CREATE TABLE IF NOT EXISTS schema_migrations (name TEXT PRIMARY KEY, checksum TEXT, applied_at TEXT)")
    return conn


def checksum(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def status(conn):
    """Yields each migration file with its state: pending, applied or changed."""
    recorded = dict(conn.execute("SELECT name, checksum FROM schema_migrations"))
    for path in sorted(settings.MIGRATIONS_DIR.glob("[0-9]*.sql")):
        if path.name not in recorded:
            yield path, "pending"
        else:
            yield path, "applied" if recorded[path.name] == checksum(path) else "changed"


def migrate(conn):
    """Applies the pending migrations, each in its own transaction, and returns their names."""
    applied = []
    for path, state in status(conn):
        if state == "changed":
            raise MigrationError(f"{path.name} has changed since it was applied")
        if state == "pending":
            with conn:
                conn.executescript("BEGIN;\n" + path.read_text())
                conn.execute("INSERT INTO schema_migrations VALUES (?, ?, datetime())", (path.name, checksum(path)))
            applied.append(path.name)
    return applied
