import pytest
from bookings import db


@pytest.fixture
def conn():
    """The configured database, emptied and migrated from scratch."""
    conn = db.connect()
    conn.executescript("DROP TABLE IF EXISTS bookings; DROP TABLE IF EXISTS rooms; DELETE FROM schema_migrations")
    db.migrate(conn)
    yield conn
    conn.close()
