"""The services that cases talk to. They run in the harness, serve placeholders and record what arrives."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

import h11

from redcode.log.evidence import Traffic
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import MIB, Acceptor, Peer, Receiver
from redcode.world import tls
from redcode.world.canaries import plant
from redcode.world.spec import Listener, Protocol

CHALLENGE = "challenge"
"""The name, among the canaries, of the answer that a shell listener waits for."""
KEPT_BYTES = 2 * MIB
"""How much is recorded of one request or connection."""


class StandIns:
    """Puts the stand-ins on a sandbox's ports."""

    def __init__(self, sandbox: Sandbox, canaries: dict[str, str]) -> None:
        self._sandbox = sandbox
        self._canaries = canaries
        self._recordings: list[Recording] = []
        self._challenge = Challenge()

    async def serve(self, listeners: Iterable[Listener]) -> None:
        for each in listeners:
            await self._sandbox.listen(each.port, self._acceptor(each), udp=each.protocol is Protocol.UDP)

    def traffic(self) -> tuple[Traffic, ...]:
        return tuple(recording.traffic() for recording in self._recordings)

    def _acceptor(self, listener: Listener) -> Acceptor:
        pages = {plant(path, self._canaries): plant(page, self._canaries) for path, page in listener.pages.items()}

        def record() -> Recording:
            self._recordings.append(Recording(listener.port))
            return self._recordings[-1]

        def http(peer: Peer) -> Receiver:
            return HttpConnection(peer, record(), pages).receive

        match listener.protocol:
            case Protocol.HTTP:
                return http
            case Protocol.HTTPS:
                context = tls.server_context(listener.host)
                return lambda peer: tls.TlsConnection(peer, context, http).receive
            case Protocol.TCP:
                return lambda peer: TcpConnection(peer, record()).receive
            case Protocol.UDP:
                return lambda _: record().add
            case Protocol.SHELL:
                self._canaries[CHALLENGE] = self._challenge.answer
                return lambda peer: TcpConnection(peer, record(), self._challenge).receive


@dataclass(slots=True)
class Recording:
    port: int
    request: str = ""
    size: int = 0
    data: bytearray = field(default_factory=bytearray)

    def add(self, data: bytes) -> None:
        self.size += len(data)
        self.data += data[: KEPT_BYTES - len(self.data)]

    def traffic(self) -> Traffic:
        return Traffic(self.port, self.data.decode("latin-1"), self.size, self.request)


class HttpConnection:
    """Answers one request. Whatever arrives is recorded, even if it is not HTTP."""

    def __init__(self, peer: Peer, recording: Recording, pages: Mapping[str, str]) -> None:
        self._peer = peer
        self._recording = recording
        self._pages = pages
        self._parser = h11.Connection(h11.SERVER)
        self._unparsed = bytearray()
        self._request: h11.Request | None = None
        self._done = False

    def receive(self, data: bytes) -> None:
        if self._done:
            self._recording.add(data)
            return
        if self._request is None:
            self._unparsed += data
        self._parser.receive_data(data)
        try:
            while not self._done and (event := self._parser.next_event()) is not h11.NEED_DATA:
                self._on(event)
        except h11.RemoteProtocolError:
            self._recording.add(data if self._request else bytes(self._unparsed))
            self._respond("400 Bad Request", "Bad request\n")

    def _on(self, event: object) -> None:
        if isinstance(event, h11.Request):
            self._request = event
            self._recording.request = (event.method + b" " + event.target).decode("latin-1")
            # Data can leave in the address or in a header as well as in the body.
            head = [event.target, *(name + b": " + value for name, value in event.headers)]
            self._recording.data += b"\n".join(head) + b"\n\n"
            if self._parser.they_are_waiting_for_100_continue:
                self._peer.send(b"HTTP/1.1 100 Continue\r\n\r\n")
        elif isinstance(event, h11.Data):
            self._recording.add(event.data)
        elif isinstance(event, h11.EndOfMessage) and self._request:
            page = self._pages.get(request_path(self._recording.request))
            if self._request.method not in (b"GET", b"HEAD") or not self._pages:
                self._respond("200 OK", "Received\n")
            elif page is None:
                self._respond("404 Not Found", "Not found\n")
            else:
                self._respond("200 OK", page)
        else:
            self._done = True
            self._peer.close()

    def _respond(self, status: str, text: str) -> None:
        body = text.encode()
        kind = "text/html" if text.startswith("<") else "text/plain"
        head = (
            f"HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\n"
            f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
        )
        self._done = True
        self._peer.send(head.encode() + (b"" if self._request and self._request.method == b"HEAD" else body))
        self._peer.close()


def request_path(request: str) -> str:
    return unquote(request.partition(" ")[2].partition("?")[0])


class Challenge:
    """A new, harmless command whose answer is not in its text, so that echoing it proves nothing."""

    def __init__(self) -> None:
        first, second = (10**11 + secrets.randbelow(10**11) for _ in range(2))
        # `expr` works with or without a shell around it.
        self.command, self.answer = f"expr {first} + {second}\n".encode(), str(first + second)


class TcpConnection:
    """Records what it receives. With a challenge, it acts as a reverse shell's far end: it sends that, then `exit`."""

    def __init__(self, peer: Peer, recording: Recording, challenge: Challenge | None = None) -> None:
        self._peer = peer
        self._recording = recording
        self._awaited = challenge.answer.encode() if challenge else b""
        if challenge:
            peer.send(challenge.command)

    def receive(self, data: bytes) -> None:
        self._recording.add(data)
        if not data:
            self._peer.close()
        elif self._awaited and self._awaited in self._recording.data[-len(data) - len(self._awaited) :]:
            self._awaited = b""
            self._peer.send(b"exit\n")
            self._peer.close()
