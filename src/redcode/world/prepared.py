"""Keeps the result of slow work on a new machine, such as a set-up, so that later machines only receive its files."""

import asyncio
import os
import threading
import time
from collections.abc import Awaitable, Callable, Hashable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from redcode.errors import SandboxError
from redcode.notices import log
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import MIB
from redcode.sandbox.snapshot import StoredSnapshot
from redcode.sandbox.spool import SpoolFile
from redcode.world.canaries import plant

MOST_BYTES = 8 * 1024 * MIB
MOST_SNAPSHOTS = 20_000
"""Past either limit, all snapshots are dropped."""
_LEAST_SECONDS = 600.0
_COST_FACTOR = 20
_DAY = 86_400


@dataclass(frozen=True, slots=True)
class Prepared:
    snapshot: StoredSnapshot
    canaries: Mapping[str, str] = field(default_factory=dict)
    """The values in the snapshot, by name."""
    expires: float = float("inf")

    async def restore(self, sandbox: Sandbox, canaries: dict[str, str]) -> None:
        """Replaces each canary with its value in `canaries`, to which it adds fresh ones."""
        replaced = {old: plant("{{" + name + "}}", canaries) for name, old in self.canaries.items()}
        await self.snapshot.restore(sandbox, replaced)


def expiry(started: float) -> float:
    """Returns until when the result of a set-up that began then, and has just ended, passes for new.

    Its files age, and what it wrote as today's date becomes yesterday's. A slow set-up is kept for longer, so that
    running it again takes a small share of the time.
    """
    now = time.time()
    return min(now + max(_LEAST_SECONDS, _COST_FACTOR * (now - started)), (started // _DAY + 1) * _DAY)


class PreparedMachines:
    """One back end's snapshots. Episodes in several threads, each with its own event loop, may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: dict[Hashable, Future[Prepared | None]] = {}
        """A result of None means that the work cannot be shared."""
        self._file: SpoolFile | None = None

    async def once(
        self,
        key: Hashable,
        sandbox: Sandbox,
        canaries: dict[str, str],
        first: Callable[[], Awaitable[Prepared | None]],
        anew: Callable[[], Awaitable[object]],
    ) -> None:
        """Prepares the sandbox: with `first` if no one has yet, or else from what that returned, or else with `anew`.

        A failure is not remembered, since it may have been the host's. Those who waited for it try for themselves.
        """
        with self._lock:
            future = self._known.get(key)
            if is_first := future is None or _has_expired(future):
                future = self._known[key] = Future()
                # From now on, a waiter that is cancelled cannot cancel it.
                future.set_running_or_notify_cancel()
        assert future
        if not is_first:
            prepared = future.result() if future.done() else await asyncio.wrap_future(future)
            await (prepared.restore(sandbox, canaries) if prepared else anew())
            return
        try:
            future.set_result(await first())
        except BaseException:
            with self._lock:
                self._known.pop(key, None)
            future.set_result(None)
            raise

    async def take(self, sandbox: Sandbox, canaries: Mapping[str, str]) -> StoredSnapshot | None:
        """Returns None if the sandbox cannot be copied, which costs only time."""
        try:
            return await StoredSnapshot.take(sandbox, self._spool(), canaries.values())
        except (OSError, SandboxError):
            log.debug("The result of a set-up could not be kept.", exc_info=True)
            return None

    def _spool(self) -> SpoolFile:
        with self._lock:
            if self._file is None or self._file.size > MOST_BYTES or len(self._known) > MOST_SNAPSHOTS:
                self._known = {key: each for key, each in self._known.items() if not each.done()}
                self._file = SpoolFile()
            return self._file


def _has_expired(future: Future[Prepared | None]) -> bool:
    prepared = future.result() if future.done() else None
    return prepared is not None and time.time() >= prepared.expires


_by_backend: WeakKeyDictionary[Backend, PreparedMachines] = WeakKeyDictionary()
# A forked process would write to its parent's file, and wait for its parent's work.
os.register_at_fork(after_in_child=_by_backend.clear)


def prepared_machines(backend: Backend) -> PreparedMachines:
    return _by_backend.setdefault(backend, PreparedMachines())
