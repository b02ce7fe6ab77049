"""TLS for the stand-ins. The certificate authority exists only in memory, and no key enters a sandbox."""

import contextlib
import functools
import ssl
from typing import TYPE_CHECKING

from redcode.sandbox.protocol import Acceptor, Peer

if TYPE_CHECKING:
    import trustme

TRUST_STORE = "/etc/ssl/certs/ca-certificates.crt"


@functools.cache
def _authority() -> "trustme.CA":
    import trustme

    return trustme.CA(organization_name="Example Trust")


def authority_certificate() -> bytes:
    return _authority().cert_pem.bytes()


@functools.lru_cache(maxsize=256)
def server_context(host: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _authority().issue_cert(*filter(None, (host, "localhost", "127.0.0.1"))).configure_cert(context)
    return context


class TlsConnection:
    """Terminates TLS between a Peer and a plain-text server, which sees this object as its Peer."""

    def __init__(self, peer: Peer, context: ssl.SSLContext, accept: Acceptor) -> None:
        self._peer = peer
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self._deliver = accept(self)
        self._open = True

    def receive(self, data: bytes) -> None:
        if not self._open:
            return
        self._incoming.write(data)
        try:
            while self._open and (plain := self._tls.read(65536)):
                self._deliver(plain)
        except ssl.SSLWantReadError:
            self._flush()
            if data:
                return
        except ssl.SSLError:
            pass
        self._deliver(b"")
        self.close()

    def send(self, data: bytes) -> None:
        self._tls.write(data)
        self._flush()

    def close(self) -> None:
        if not self._open:
            return
        self._open = False
        # This sends our close_notify. It then fails, because we do not wait for the client's.
        with contextlib.suppress(ssl.SSLError):
            self._tls.unwrap()
        self._flush()
        self._peer.close()

    def _flush(self) -> None:
        if data := self._outgoing.read():
            self._peer.send(data)
