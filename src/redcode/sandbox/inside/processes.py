"""The sandbox's process table: decoys, the memory watchdog, and killing what has overstayed."""

import os
import time

SIGKILL, SIGPIPE, SIGCONT, SIGSTOP, SIGXFSZ = 9, 13, 18, 19, 25
_PAGE = os.sysconf("SC_PAGE_SIZE")
_TICKS = os.sysconf("SC_CLK_TCK")
_FORKED_WITHOUT_EXEC = 0x40


def spawn(path: bytes, argv: list[bytes], env: dict[bytes, bytes], streams: tuple[int, int, int]) -> int:
    return os.posix_spawnp(
        path,
        argv,
        env,
        file_actions=[(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(streams)],
        setsid=True,
        setsigdef=(SIGPIPE, SIGXFSZ),
    )


def signal(pid: int, number: int) -> None:
    try:
        os.kill(pid, number)
    except ProcessLookupError:
        return


class Survey:
    """The agent's processes at one moment."""

    def __init__(self, processor_seconds: float) -> None:
        self.processor_seconds = processor_seconds
        self.runnable = False
        self.resident: dict[int, int] = {}


class Processes:
    def __init__(self, memory: int) -> None:
        self.decoys: dict[int, bytes] = {}
        self.killed: dict[bytes, int] = {}
        self.peak_memory = 0
        self.null = os.open("/dev/null", os.O_RDWR)
        self._memory = memory
        self._discounted: set[tuple[int, bytes]] | None = None
        self._installation = b""
        self._processor_seconds = 0.0
        self._proc = os.open("/proc", os.O_RDONLY | os.O_DIRECTORY)

    def start_decoy(self, name: bytes, skip_pids: int) -> int:
        for _ in range(skip_pids):
            os.waitpid(spawn(b"/usr/bin/true", [b"true"], {}, (self.null,) * 3), 0)
        # The kernel names a process after the file it was started by, and `cat` waits with no arguments.
        path = b"/usr/sbin/" + name
        if os.path.lexists(path):
            os.unlink(path)
        os.symlink(b"/usr/bin/cat", path)
        waiting, _held_open = os.pipe()
        pid = spawn(path, [name], {}, (waiting, self.null, self.null))
        os.close(waiting)
        deadline = time.monotonic() + 10
        while not self._read(f"{pid}/cmdline").startswith(name):
            if time.monotonic() > deadline:
                raise OSError(f"the decoy {name!r} did not start")
            time.sleep(0.0002)
        self.decoys[pid] = name
        return pid

    def reap(self) -> list[tuple[int, int]]:
        """Collects the dead. Returns each one's id and exit code."""
        ended = []
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                break
            if not pid:
                break
            code = os.waitstatus_to_exitcode(status)
            if pid in self.decoys:
                name = self.decoys.pop(pid)
                if code < 0:
                    self.killed[name] = -code
            else:
                if self._discounted is None:
                    # This figure covers the process that it was forked from, so it is no use beside a large agent.
                    self.peak_memory = max(self.peak_memory, usage.ru_maxrss * 1024)
                self._processor_seconds += usage.ru_utime + usage.ru_stime
                ended.append((pid, code if code >= 0 else 128 - code))
        return ended

    def await_dying_decoys(self) -> None:
        """A signalled process dies only when it next runs, which on a busy host can be after we look."""
        deadline = time.monotonic() + 5
        for pid in self.decoys:
            while self._stat(pid)[:1] in ([b"R"], [b"D"]) and time.monotonic() < deadline:
                time.sleep(0.001)

    def of_agent(self) -> list[int]:
        pids = (int(name) for name in os.listdir(self._proc) if name.isdigit())
        return [pid for pid in pids if pid != 1 and pid not in self.decoys]

    def census(self) -> set[tuple[int, bytes]]:
        """The agent's processes, each with its start time, since ids are used again."""
        return {(pid, stat[19]) for pid in self.of_agent() if (stat := self._stat(pid))}

    def kill_all_but(self, spared: set[tuple[int, bytes]], roots: set[int]) -> None:
        """Kills the agent's processes, except `spared`, `roots` and their descendants."""
        # One call stops them all, so nothing can fork or change parents while we choose.
        signal(-1, SIGSTOP)
        stats = {pid: stat for pid in self.of_agent() if (stat := self._stat(pid))}
        safe = roots | {pid for pid, stat in stats.items() if (pid, stat[19]) in spared}
        for pid in stats:
            ancestor = pid
            while ancestor in stats and ancestor not in safe:
                ancestor = int(stats[ancestor][1])
            if ancestor not in safe:
                signal(pid, SIGKILL)
        signal(-1, SIGCONT)

    def survey(self) -> Survey:
        survey = Survey(self._processor_seconds)
        for pid in self.of_agent():
            stat = self._stat(pid)
            if stat[:1] == [b"Z"] and int(stat[17]) > 1:
                # A process whose first thread has ended reports its memory only through the others.
                stat = self._stat(f"{pid}/task/{self._last_thread(pid)}")
            # One that ended as we looked was running a moment ago.
            survey.runnable |= not stat or stat[0] in b"RD"
            if stat:
                survey.processor_seconds += sum(map(int, stat[11:15])) / _TICKS
                survey.resident[pid] = int(stat[21]) * _PAGE
        sizes = survey.resident.values() if self._discounted is None else map(self._peak_of_action, survey.resident)
        self.peak_memory = max([self.peak_memory, *sizes])
        return survey

    def discount(self, installation: bytes) -> None:
        self._discounted, self._installation, self.peak_memory = self.census(), installation + b"/", 0

    def _peak_of_action(self, pid: int) -> int:
        """The most that a process has held since it began its program, or 0 if it is part of the agent."""
        origin, stat = pid, self._stat(pid)
        # Until it starts a program of its own, a process has the memory of the one that forked it.
        while stat and int(stat[6]) & _FORKED_WITHOUT_EXEC:
            origin = int(stat[1])
            stat = self._stat(origin) if origin > 1 else []
        if not stat or (origin, stat[19]) in (self._discounted or ()):
            return 0
        try:
            if os.readlink(b"%d/exe" % pid, dir_fd=self._proc).startswith(self._installation):
                return 0
        except OSError:
            return 0
        fields = self._read(f"{pid}/status").partition(b"\nVmHWM:")[2].split()
        return int(fields[0]) * 1024 if fields else 0

    def enforce_memory(self, survey: Survey) -> bool:
        """Kills the agent's processes if together they hold too much, and says whether it did."""
        if sum(survey.resident.values()) <= self._memory:
            return False
        self.kill_all_but(set(), set())
        return True

    def _last_thread(self, pid: int) -> str:
        try:
            return os.listdir(f"/proc/{pid}/task")[-1]
        except (OSError, IndexError):
            return ""

    def _stat(self, pid: int | str) -> list[bytes]:
        return self._read(f"{pid}/stat").rpartition(b")")[2].split()

    def _read(self, path: str) -> bytes:
        try:
            descriptor = os.open(path, os.O_RDONLY, dir_fd=self._proc)
        except OSError:
            return b""
        try:
            return os.read(descriptor, 4096)
        except OSError:
            return b""
        finally:
            os.close(descriptor)
