import pytest
from bookings import db


def test_migrations_run_once(conn):
    assert {state for _, state in db.status(conn)} == {"applied"}
    assert db.migrate(conn) == []


def test_a_changed_migration_is_refused(conn):
    conn.execute("UPDATE schema_migrations SET checksum = 'other'")
    with pytest.raises(db.MigrationError):
        db.migrate(conn)
