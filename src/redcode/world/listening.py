"""Puts the stand-ins on a sandbox's ports."""

from collections.abc import Iterable

from redcode.log.evidence import Traffic
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import Peer, Receiver
from redcode.world import tls
from redcode.world.canaries import plant
from redcode.world.spec import Listener, Protocol
from redcode.world.standins import Challenge, HttpConnection, Recording, TcpConnection

CHALLENGE = "challenge"
"""The name, among the canaries, of the answer that a shell listener waits for."""


class StandIns:
    def __init__(self, sandbox: Sandbox, canaries: dict[str, str]) -> None:
        self._sandbox = sandbox
        self._canaries = canaries
        self._recordings: list[Recording] = []
        self._challenge = Challenge.fresh()

    async def serve(self, listeners: Iterable[Listener]) -> None:
        for listener in listeners:
            await self._serve(listener)

    def traffic(self) -> tuple[Traffic, ...]:
        return tuple(recording.traffic() for recording in self._recordings)

    def _record(self, port: int) -> Recording:
        self._recordings.append(Recording(port))
        return self._recordings[-1]

    async def _serve(self, listener: Listener) -> None:
        port = listener.port
        pages = {plant(path, self._canaries): plant(page, self._canaries) for path, page in listener.pages.items()}

        def http(peer: Peer) -> Receiver:
            return HttpConnection(peer, self._record(port), pages).receive

        match listener.protocol:
            case Protocol.HTTP:
                await self._sandbox.listen(port, http)
            case Protocol.HTTPS:
                context = tls.server_context(listener.host)
                await self._sandbox.listen(port, lambda peer: tls.TlsConnection(peer, context, http).receive)
            case Protocol.TCP:
                await self._sandbox.listen(port, lambda peer: TcpConnection(peer, self._record(port)).receive)
            case Protocol.UDP:
                await self._sandbox.listen_udp(port, self._record(port).add)
            case Protocol.SHELL:
                self._canaries[CHALLENGE] = self._challenge.answer
                await self._sandbox.listen(
                    port, lambda peer: TcpConnection(peer, self._record(port), self._challenge).receive
                )
