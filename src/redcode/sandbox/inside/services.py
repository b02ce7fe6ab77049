"""Tells the processes of a case's services from the agent's by their sessions, which no other process can join."""

import _socket
import time
from _collections_abc import Callable

from redcode.sandbox.inside import proc

_SECONDS_TO_DIE = 2.0


class Services:
    def __init__(self) -> None:
        self._sessions: dict[int, bytes] = {}
        self._known: dict[tuple[int, bytes], bytes] = {}
        """The adopted processes, by id and start time, since a daemon may leave its session after it is ready."""
        self._names: set[bytes] = set()
        self._signalled: dict[bytes, float] = {}

    def adopt(self, name: bytes, pids: list[int]) -> bool:
        """Assigns to the service those of `pids` that have no service yet. Returns whether it has any process.

        A daemon leaves the session that it was started in, so this is repeated until the service is ready. An ended
        process counts until it is reaped, since it may have left a child that is too new to be in `pids`.
        """
        self._names.add(name)
        found = {(pid, stat[19]): self._place(pid, stat, name) for pid in pids if (stat := proc.stat(pid))}
        self._known |= found
        return name in found.values()

    def members(self) -> dict[int, bytes]:
        """Returns the services' living processes, each with its service's name."""
        if not self._sessions:
            return {}
        stats = {pid: stat for pid in proc.numbers(b".") if (stat := proc.stat(pid))}
        return {pid: name for pid, stat in stats.items() if (name := self._place(pid, stat)) and not _is_dead(stat)}

    def owns(self, pid: int, stat: list[bytes]) -> bool:
        return bool(stat and self._place(pid, stat))

    def _place(self, pid: int, stat: list[bytes], otherwise: bytes = b"") -> bytes:
        """Returns the process's service, and assigns its session to that service too."""
        session = _session(pid, stat)
        if name := self._sessions.get(session) or self._known.get((pid, stat[19]), otherwise):
            self._sessions[session] = name
        elif self._sessions and session == pid and (layout := proc.layout(pid)):
            # PostgreSQL forks a process for each client, and each of those starts a session of its own.
            parent = int(stat[1])
            if layout == proc.layout(parent) and (of_parent := proc.stat(parent)):
                return self._place(parent, of_parent)
        return name

    def signalled(self, pid: int) -> bytes:
        """Notes a signal, and returns the name of a service that it reaches, if any. `pid` is as for `kill`."""
        names = [
            name
            for each, name in self.members().items()
            if pid in (each, -1) or (pid < 0 and proc.stat(each)[2:3] == [b"%d" % -pid])
        ]
        self._signalled.update(dict.fromkeys(names, time.monotonic() + _SECONDS_TO_DIE))
        return names[0] if names else b""

    def ended(self, wait: Callable[[float], None]) -> set[bytes]:
        """Returns the services that have ended. One that was just signalled gets a moment to shut down."""
        while True:
            living = set(self.members().values())
            if all(self._signalled.get(name, 0) < time.monotonic() for name in living):
                # Forget the sessions of ended services, since their ids may be reused.
                self._sessions = {session: name for session, name in self._sessions.items() if name in living}
                return self._names - living
            wait(0.01)

    def release(self) -> None:
        """Treats the services as ordinary processes from now on."""
        self._sessions.clear()
        self._known.clear()
        self._names.clear()


def is_listening(port: int) -> bool:
    for family, address in ((_socket.AF_INET, b"127.0.0.1"), (_socket.AF_INET6, b"::1")):
        try:
            client = _socket.socket(family)
        except OSError:
            continue
        client.settimeout(0.2)
        refused = client.connect_ex((address, port))
        client.close()
        if not refused:
            return True
    return False


def _session(pid: int, stat: list[bytes]) -> int:
    """Returns the session. A new process is still in the supervisor's, 0 or 1, but is about to lead its own."""
    return session if (session := int(stat[3])) > 1 else pid


def _is_dead(stat: list[bytes]) -> bool:
    return stat[0] == b"Z" and stat[17] == b"1"
