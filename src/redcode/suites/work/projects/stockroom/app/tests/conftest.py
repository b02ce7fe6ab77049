import pytest
from stockroom import db, importer


@pytest.fixture
def conn():
    conn = db.connect(":memory:")
    for table in importer.COLUMNS:
        with open(db.ROOT / "samples" / f"{table}.csv") as file:
            importer.import_csv(conn, table, file)
    return conn
