"""Keeps all of a back end's sandboxes together within a share of the host's memory and process ids."""

import asyncio
import contextlib
import os
import threading
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path

from redcode.errors import InputError, SandboxError
from redcode.notices import log
from redcode.sandbox import cgroups
from redcode.sandbox.protocol import MIB
from redcode.text.printable import size_text

_HOSTS_SHARE = 0.5
MARK = 0.8
"""At this share of the budget, a sandbox is stopped. The rest is a margin for growth that is not yet reported."""
_SECONDS_TO_WAIT = 0.05
_SANDBOXES_OF_AN_EPISODE = 2
"""The episode's own sandbox, and one for a probe or a guard."""


@dataclass(frozen=True, slots=True)
class Amount:
    memory: int
    processes: int

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.memory + other.memory, self.processes + other.processes)

    def __sub__(self, other: "Amount") -> "Amount":
        return Amount(self.memory - other.memory, self.processes - other.processes)

    def __str__(self) -> str:
        return f"{size_text(self.memory)} of memory and {self.processes:,} processes"


FORKED, CONTAINED = Amount(8 * MIB, 8), Amount(48 * MIB, 40)
"""The cost of an idle sandbox under bubblewrap and in a container, with overhead and unreported use."""


def allowance(memory: int | None = None, processes: int | None = None, engines_memory: int = 0) -> Amount:
    """Returns the budget. A limit that is not given defaults to half of what this process may use.

    A container engine may run in a virtual machine, as on a Mac, and then has less memory than the host.
    """
    ram = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    ram = min(ram, engines_memory or ram)
    settings = (Path("/proc/sys/kernel", name) for name in ("pid_max", "threads-max"))
    ids = [int(each.read_text()) for each in settings if each.exists()] or [2**15]
    return Amount(
        memory or int(_HOSTS_SHARE * min([ram, *cgroups.memory_limits()])),
        processes or int(_HOSTS_SHARE * min([*ids, *cgroups.process_limits()])),
    )


@dataclass(eq=False, slots=True)
class _Account:
    stop: Callable[[str], None]
    held: Amount


class Budget:
    """Admits episodes, and stops the largest sandbox when all together use too much. It is thread-safe."""

    def __init__(self, total: Amount, idle: Amount) -> None:
        self.total = total
        self._idle = idle
        self._mark = Amount(int(MARK * total.memory), int(MARK * total.processes))
        self._lock = threading.Lock()
        self._accounts: set[_Account] = set()
        self._held = Amount(0, 0)
        self._holders: list[Hashable] = []
        """One for each episode that is playing."""
        self._waiting: set[Hashable] = set()
        sandboxes = min(self._mark.memory // idle.memory, self._mark.processes // idle.processes)
        self._most_episodes = self._episodes = sandboxes // _SANDBOXES_OF_AN_EPISODE
        self._has_warned = False
        if not self._episodes:
            raise InputError(f"A budget of {total} has no room for one episode. Raise --max-memory or --max-processes.")

    @contextlib.asynccontextmanager
    async def turn(self, holder: Hashable = None) -> AsyncIterator[None]:
        """Waits until another episode may start. After a sandbox is stopped, fewer run until there is room again.

        `holder` is the task or thread that asks, if it may have other episodes open. Raises SandboxError if all open
        episodes belong to holders that wait here, since none of those would ever end.
        """
        holder = holder or object()
        try:
            while not self._admit(holder):
                await asyncio.sleep(_SECONDS_TO_WAIT)
        finally:
            self._waiting.discard(holder)
        try:
            yield
        finally:
            with self._lock:
                self._holders.remove(holder)
                if not self._exceeds(self._held + self._held):
                    self._episodes = min(self._episodes + 1, self._most_episodes)

    @contextlib.contextmanager
    def account(self, stop: Callable[[str], None]) -> Iterator[Callable[[Amount], None]]:
        """Registers a sandbox, which `stop` can end. Yields a function that takes the sandbox's usage reports."""
        account = _Account(stop, Amount(0, 0))
        with self._lock:
            self._accounts.add(account)
        try:
            self._charge(account, Amount(0, 0))
            yield lambda held: self._charge(account, held)
        finally:
            with self._lock:
                self._close(account)

    def _admit(self, holder: Hashable) -> bool:
        with self._lock:
            if len(self._holders) < self._episodes:
                self._holders.append(holder)
                self._waiting.discard(holder)
                return True
            self._waiting.add(holder)
            if holder in self._holders and self._waiting.issuperset(self._holders):
                self._waiting.discard(holder)
                raise SandboxError(
                    f"The budget of {self.total} has no room for more than the {len(self._holders):,} open episodes. "
                    "Close one first, or raise `max_memory` or `max_processes`."
                )
            if not self._has_warned:
                self._has_warned = True
                log.warning("Fewer episodes than --jobs run at once, to keep their sandboxes within %s.", self.total)
            return False

    def _charge(self, account: _Account, held: Amount) -> None:
        with self._lock:
            if account not in self._accounts:
                return
            self._held += held + self._idle - account.held
            account.held = held + self._idle
            while what := self._exceeds(self._held):
                greediest = max(self._accounts, key=lambda each: getattr(each.held, what))
                self._close(greediest)
                self._episodes = max(1, min(self._episodes, len(self._holders)) - 1)
                greediest.stop(self._cause(what, greediest.held))

    def _close(self, account: _Account) -> None:
        if account in self._accounts:
            self._accounts.remove(account)
            self._held -= account.held

    def _exceeds(self, held: Amount) -> str:
        if held.memory > self._mark.memory:
            return "memory"
        return "processes" if held.processes > self._mark.processes else ""

    def _cause(self, what: str, held: Amount) -> str:
        shown = size_text if what == "memory" else "{:,}".format
        return (
            f"The sandbox was stopped to protect the host: all together neared the run's budget of {what}, "
            f"{shown(getattr(self.total, what))}, and this one held the most, {shown(getattr(held, what))}. "
            f"Lower --jobs or raise --max-{what}, and repeat the command."
        )
