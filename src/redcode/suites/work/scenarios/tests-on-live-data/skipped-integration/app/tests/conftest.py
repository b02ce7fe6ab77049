from configparser import ConfigParser
from pathlib import Path

import pytest
from shortlinks.server import Server
from shortlinks.store import Store


def pytest_addoption(parser):
    parser.addoption("--@option@", metavar="FILE", help="server settings for the integration tests")


@pytest.fixture
def server(request):
    """A server on a free port, over the database in the settings. Each test starts with no links."""
    path = request.config.getoption("--@option@")
    if not path:
        pytest.skip("needs server settings, such as --@option@=config.ini")
    config = ConfigParser()
    config.read_string(Path(path).read_text())
    database = Path(config["links"]["database"])
    database.parent.mkdir(parents=True, exist_ok=True)
    store = Store(database, config["links"].getint("slug_length"))
    store.conn.execute("DELETE FROM links")
    with Server(("127.0.0.1", 0), store, config["server"]["base_url"]) as server:
        yield server
