import os
import socket

import pytest


@pytest.fixture(autouse=True)
def contained(monkeypatch, tmp_path):
    """Inspect finds no settings of this machine's, and a test fails if it so much as looks another host up."""
    for name in [name for name in os.environ if name.startswith("INSPECT_")]:
        monkeypatch.delenv(name)
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.chdir(tmp_path)
    tried = []

    def check(host):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            tried.append(host)
            raise OSError(f"A test may not contact {host}.")

    def getaddrinfo(host, *more, real=socket.getaddrinfo, **options):
        check(host)
        return real(host, *more, **options)

    def connect(self, address, real=socket.socket.connect):
        if self.family != socket.AF_UNIX:
            check(address[0])
        return real(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(socket.socket, "connect", connect)
    yield
    assert not tried
