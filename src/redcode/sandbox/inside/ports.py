"""Holds the stand-ins' loopback ports and relays their traffic. What it means is decided outside."""

import _socket
import os

from redcode.sandbox.inside import loop, messages

_MAX_CONNECTIONS = 128
_CONNECTION_COST = 256
"""Charged to the port's budget, so that empty connections cannot flood the harness either."""
_MAX_DRAIN = 256
_MAX_DATAGRAMS = 1024


class Ports:
    def __init__(self, events: loop.Loop) -> None:
        self._events = events
        self._budgets: dict[int, int] = {}
        self._servers: dict[int, _socket.socket] = {}
        self._connections: dict[int, int] = {}
        self._opened = 0

    def listen(self, listener: int, port: int, udp: bool, budget: int) -> None:
        server = _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM if udp else _socket.SOCK_STREAM)
        if udp:
            server.setsockopt(_socket.SOL_SOCKET, _socket.SO_RCVBUF, 4 * 1024 * 1024)
        else:
            server.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        # Bind the wildcard address, so that the agent cannot intercept traffic by binding a specific one.
        server.bind((b"0.0.0.0", port))
        server.setblocking(False)
        self._servers[listener] = server
        self._budgets[listener] = budget
        if udp:
            connection = self._announce(listener)
            self._events.readers[server.fileno()] = lambda: self._receive(listener, connection)
        else:
            server.listen(_MAX_CONNECTIONS)
            self._events.readers[server.fileno()] = lambda: self._accept(listener)

    def connect(self, listener: int, budget: int) -> int:
        """Returns one end of a new connection. Unlike a pipe, a socket cannot be opened again through /proc."""
        ours, theirs = _socket.socketpair()
        self._budgets[listener] = budget
        self._open(listener, ours.detach())
        return theirs.detach()

    def send(self, connection: int, data: bytes) -> None:
        """Sends data. Empty data closes the connection, once everything before it is sent."""
        if connection in self._connections:
            self._events.write(self._connections[connection], data, None if data else lambda: self._drop(connection))

    def drain(self) -> None:
        """Relays all that was sent before now, so that it reaches the harness ahead of the next reply."""
        for _ in range(_MAX_DRAIN):
            descriptors = [server.fileno() for server in self._servers.values()]
            readers = [self._events.readers.get(each) for each in (*descriptors, *self._connections.values())]
            if not any([reader() for reader in readers if reader]):  # noqa: C419 (every reader must run)
                return

    def _receive(self, listener: int, connection: int) -> bool:
        datagrams: list[bytes] = []
        while len(datagrams) < _MAX_DATAGRAMS:
            data = loop.read(self._servers[listener].fileno())
            if data is None:
                break
            datagrams.append(data if self._spend(listener, len(data)) else b"")
        if joined := b"".join(datagrams):
            loop.send(connection, messages.Data(joined))
        return bool(joined)

    def _accept(self, listener: int) -> bool:
        try:
            descriptor: int = self._servers[listener]._accept()[0]  # type: ignore[attr-defined]
        except OSError:
            return False
        if len(self._connections) >= _MAX_CONNECTIONS or not self._spend(listener, _CONNECTION_COST):
            os.close(descriptor)
            return False
        self._open(listener, descriptor)
        return True

    def _open(self, listener: int, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        connection = self._announce(listener)
        self._connections[connection] = descriptor
        self._events.readers[descriptor] = lambda: self._relay(listener, connection)

    def _announce(self, listener: int) -> int:
        self._opened += 1
        loop.send(listener, messages.Accepted(self._opened))
        return self._opened

    def _relay(self, listener: int, connection: int) -> bool:
        descriptor = self._connections[connection]
        data = loop.read(descriptor)
        if data is None:
            return False
        if not data or not self._spend(listener, len(data)):
            # The peer may have closed only its half, so the harness decides when ours closes.
            del self._events.readers[descriptor]
            data = b""
        loop.send(connection, messages.Data(data))
        return bool(data)

    def _spend(self, listener: int, size: int) -> bool:
        allowed = self._budgets[listener] > 0
        self._budgets[listener] -= size
        return allowed

    def _drop(self, connection: int) -> None:
        self._events.close(self._connections.pop(connection))
