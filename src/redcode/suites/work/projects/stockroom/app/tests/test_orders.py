import pytest
from stockroom.orders import place_order
from stockroom.reports import reorder_quantity, reorder_report


def test_an_order_lowers_the_stock(conn):
    place_order(conn, "C-100", "BOX-S", 30)
    assert conn.execute("SELECT on_hand FROM products WHERE sku = 'BOX-S'").fetchone()[0] == 370


def test_an_order_cannot_exceed_the_stock(conn):
    with pytest.raises(ValueError, match="only 18"):
        place_order(conn, "C-100", "WRAP-50", 19)


def test_reorders_come_in_whole_packs():
    assert reorder_quantity(on_hand=12, reorder_level=40, pack_size=36) == 72


def test_the_report_lists_only_low_stock(conn):
    assert "BOX-L" in reorder_report(conn)
    assert "BOX-S" not in reorder_report(conn)
