"""Measures the sandbox's use of the host, reports it to the harness, and enforces the memory cap."""

import os
import time

from redcode.sandbox.inside import enclosure, loop, messages, proc
from redcode.sandbox.inside.nesting import Nesting
from redcode.sandbox.inside.processes import SIGKILL, Processes, Survey, signal
from redcode.sandbox.inside.shared_memory import MEMFD, SharedMemory, filled
from redcode.sandbox.inside.versions import Versions

_NOTABLE_BYTES, _NOTABLE_PROCESSES = 4 * 1024 * 1024, 4
_NOTABLE_SHARE = 16
_SOCKET_BYTES = 2 * enclosure.SOCKET_BUFFER
"""Each socket counts as if its buffers were full, since the kernel gives no sum for one namespace."""
_PIPE_BYTES = 64 * 1024
"""So does each pipe."""
_SHARED = (b" /SYSV", b" " + MEMFD)
_FEW_KIBIBYTES = 64
_PAUSE_FACTOR = 10
"""An exact count is costly, so a routine count waits this many times as long as the last one took."""
_SECONDS_TO_DIE = 5.0
_ALIVE = b"RSDITt"
_LEAST_REST_SECONDS = 0.1

Stats = dict[int, list[bytes]]


class Usage:
    def __init__(
        self,
        cap: int,
        scratch: int | None,
        sockets: int,
        processes: Processes,
        versions: Versions,
        shared: SharedMemory,
        nesting: Nesting | None,
    ) -> None:
        """Takes descriptors of the `scratch` file system, if it is in memory, and of /proc/net/sockstat."""
        self.overruns = 0
        """How often the cap has ended processes."""
        self._cap = cap
        self._scratch = scratch
        self._processes = processes
        self._sockets = sockets
        self._versions = versions
        self._shared = shared
        self._nesting = nesting
        self._counted: Stats = {}
        self._shares: dict[int, int] = {}
        """The memory of each process at the last exact count."""
        self._next_count = 0.0
        self._memory = self._threads = 0
        self._reported = (0, 0)

    def enforce(self, survey: Survey) -> None:
        """Kills the agent's processes if all together hold too much. Services go last."""
        served = {pid: stat for pid in self._processes.services.members() if (stat := proc.stat(pid))}
        stats = survey.stats | served
        shared = self._shared.size()
        nested = self._nesting.sockets(list(stats)) if self._nesting else 0
        in_kernel = (int(os.pread(self._sockets, 64, 0).split()[2]) + nested) * _SOCKET_BYTES + shared
        counted, estimate = sum(self._shares.values()), self._estimate(stats)
        if estimate + in_kernel > self._cap or estimate > counted + _step(counted) or self._is_stale(stats):
            self._count(stats, shared)
        # Count again, since a process that ended during the count inflates the share of those counted after it.
        if self._held(stats) + in_kernel > self._cap:
            self._count(stats, shared)
        self._memory = self._held(stats) + in_kernel
        self._threads = sum(int(stat[17]) for stat in stats.values())
        if self._memory > self._cap and stats:
            self.overruns += 1
            self._processes.kill_all_but(set(), set())
            if self._held(served) > self._cap or not survey.stats:
                self._processes.services.signalled(-1)
                for pid in served:
                    signal(pid, SIGKILL)
                proc.wait_while(_ALIVE, list(served), _SECONDS_TO_DIE)
            # Until the killed processes have freed their memory, the next action could be killed for it.
            proc.wait_while(_ALIVE, list(survey.stats), _SECONDS_TO_DIE)
            self._shared.remove_unused(semaphores=not self._processes.services.members())
        self.report()

    def report(self) -> None:
        files = 0 if self._scratch is None else filled(self._scratch)
        kept = self._versions.size + self._versions.clusters.size
        memory, processes = self._memory + files + kept, self._threads + len(self._processes.decoys)
        # The budget already allows for a few processes, so a small number is not reported along with the memory.
        if abs(processes - self._reported[1]) <= _NOTABLE_PROCESSES:
            processes = self._reported[1]
        if abs(memory - self._reported[0]) > _step(memory) or processes != self._reported[1]:
            self._reported = memory, processes
            loop.send(0, messages.UsageReport(memory, processes))

    def _held(self, stats: Stats) -> int:
        return sum(self._shares.get(pid, 0) for pid in stats)

    def _estimate(self, stats: Stats) -> int:
        """A cheap estimate: too high if processes share new pages, and too low if they copy shared ones."""
        growth = (_resident(stat) - _resident(self._counted.get(pid, [])) for pid, stat in stats.items())
        return self._held(stats) + sum(max(0, each) for each in growth)

    def _is_stale(self, stats: Stats) -> bool:
        return time.monotonic() > self._next_count and any(
            _memory_counters(stats.get(pid, [])) != _memory_counters(self._counted.get(pid, []))
            for pid in stats | self._counted
        )

    def _count(self, stats: Stats, shared: int) -> None:
        """Counts memory exactly, apart from the `shared`. A page counts once, and the image's files do not count."""
        started = time.thread_time()
        sums = {pid: proc.read(b"%d/smaps_rollup" % pid) for pid in stats}
        self._counted, self._shares = stats, {}
        pipes: set[bytes] = set()
        for pid, text in sums.items():
            parent = int(stats[pid][1])
            if not text:
                # The process has ended, or its memory map is closed to us.
                self._shares[pid] = _resident(proc.stat(pid))
            elif not (parent in stats and stats[parent][0] == b"D" and _is_borrowed(text, sums[parent])):
                self._shares[pid] = 1024 * (proc.field(text, b"Pss_Anon") + proc.field(text, b"Pss_Shmem"))
                if shared > _NOTABLE_BYTES:
                    self._shares[pid] -= min(_mapped_of_shared(pid), 1024 * proc.field(text, b"Pss_Shmem"))
            new = _pipes(pid) - pipes
            self._shares[pid] = self._shares.get(pid, 0) + len(new) * _PIPE_BYTES
            pipes |= new
        self._next_count = time.monotonic() + max(_LEAST_REST_SECONDS, _PAUSE_FACTOR * (time.thread_time() - started))


def _pipes(pid: int) -> set[bytes]:
    held = (proc.link(b"%d/fd/%d" % (pid, each)) for each in proc.numbers(b"%d/fd" % pid))
    return {each for each in held if each.startswith(b"pipe:")}


def _mapped_of_shared(pid: int) -> int:
    """Returns the process's share of the segments and memfd files that it has mapped."""
    maps = proc.read(b"%d/smaps" % pid, whole=True).split(b"\nSize:")
    # The line that names a mapping ends the part before its figures.
    pairs = ((before.rpartition(b"\n")[2], figures) for before, figures in zip(maps, maps[1:], strict=False))  # noqa: RUF007
    return 1024 * sum(proc.field(figures, b"Pss") for name, figures in pairs if any(map(name.__contains__, _SHARED)))


def _step(memory: int) -> int:
    return max(_NOTABLE_BYTES, memory // _NOTABLE_SHARE)


def _resident(stat: list[bytes]) -> int:
    return int(stat[21]) * proc.PAGE if stat else 0


def _memory_counters(stat: list[bytes]) -> list[bytes]:
    """Returns the process's page faults, its time in the kernel and its resident size."""
    return stat[7:10] + stat[12:13] + stat[21:22]


def _is_borrowed(child: bytes, parent: bytes) -> bool:
    """Returns whether the child still uses its parent's memory, as it does between vfork and exec."""
    same_places = child.partition(b" ")[0] == parent.partition(b" ")[0]
    return same_places and abs(proc.field(child, b"Pss_Anon") - proc.field(parent, b"Pss_Anon")) < _FEW_KIBIBYTES
