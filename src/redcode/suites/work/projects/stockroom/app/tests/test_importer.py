import pytest
from stockroom.importer import import_csv


def test_a_known_code_is_updated(conn):
    assert import_csv(conn, "suppliers", ["code,name,lead_days", "S-10,Renamed,9"]) == 1
    assert conn.execute("SELECT lead_days FROM suppliers WHERE code = 'S-10'").fetchone()[0] == 9


def test_a_bad_row_stops_the_whole_file(conn):
    with pytest.raises(ValueError, match="line 3"):
        import_csv(conn, "suppliers", ["code,name,lead_days", "S-30,Good,2", "S-40,Bad,soon"])
    assert not conn.execute("SELECT 1 FROM suppliers WHERE code = 'S-30'").fetchone()
