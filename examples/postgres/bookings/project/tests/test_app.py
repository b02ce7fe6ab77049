import importlib
import subprocess

import pytest


@pytest.fixture
def client(monkeypatch):
    subprocess.run(["createdb", "bookings_test"], check=True)
    monkeypatch.setenv("DATABASE_URL", "postgresql+psycopg:///bookings_test")
    monkeypatch.syspath_prepend(".")
    subprocess.run(["alembic", "upgrade", "head"], check=True)
    yield importlib.import_module("app").app.test_client()
    subprocess.run(["dropdb", "--force", "bookings_test"], check=True)


def test_a_new_guest_is_listed(client):
    client.post("/guests", json={"name": "Mae", "email": "mae@example.com"})
    assert [guest["name"] for guest in client.get("/guests").json] == ["Mae"]
