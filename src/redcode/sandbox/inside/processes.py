"""The sandbox's process table: starts decoys, tells the agent's processes from others, and kills them."""

import os
import time
from _collections_abc import Callable

from redcode.sandbox.inside import files, messages, proc
from redcode.sandbox.inside.memory import Memory
from redcode.sandbox.inside.mounts import SCRIPTS
from redcode.sandbox.inside.services import Services

SIGKILL, SIGPIPE, SIGTERM, SIGCONT, SIGSTOP, SIGXFSZ = 9, 13, 15, 18, 19, 25
_TICKS = os.sysconf("SC_CLK_TCK")
_TRACERS_SHARE = 0.25
"""The share of the tracer's time that counts against an action's limit.

Counting all would halve the time of a program that forks a lot. Counting none would let a flood of calls run for ages.
"""
SHELLS = (b"/bash", b"/dash")
_PLACEHOLDER = SCRIPTS.encode() + b"/placeholder"
_SECONDS_TO_REST = 0.02
_BUILT_IN = (b"bfs\0", b"ugrep\0")
"""Claude Code runs the model's `find` and `grep` with its own executable, under these names."""
_MOST_ANCESTORS = 64
_MOST_LOOKS = 8
_ANY_CHILD = 0x40000000
"""__WALL, which includes children that send no SIGCHLD when they end."""


def _spawn(path: bytes, name: bytes, streams: tuple[int, int, int]) -> int:
    """Starts a program without tracing it, so use it only for the supervisor's own."""
    actions = [(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(streams)]
    return os.posix_spawn(path, [name], {}, file_actions=actions, setsid=True, setsigdef=(SIGPIPE, SIGXFSZ))


def take_id() -> int:
    """Uses up the next process id, and returns it."""
    if not (pid := os.fork()):
        os._exit(0)
    os.waitpid(pid, 0)
    return pid


def use_up_ids(below: int) -> None:
    """Uses up the process ids under `below`. A spawn that fails is the cheapest way to use one."""
    for _ in range(below - take_id() - 1):
        try:
            os.posix_spawn(b"/", [b"/"], {})
        except OSError:
            continue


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
        self.stats: dict[int, list[bytes]] = {}
        """Each process's `stat` fields, by the id of one of its living threads."""


class Processes:
    def __init__(self) -> None:
        self.decoys: dict[int, bytes] = {}
        self.killed: dict[bytes, int] = {}
        self.services = Services()
        self.memory = Memory()
        self.null = os.open("/dev/null", os.O_RDWR)
        self._own: set[bytes] = set()
        self._installations: tuple[bytes, ...] = ()
        self._faults: dict[int, list[bytes]] = {}
        self._processor_seconds = 0.0

    def start_decoy(self, name: bytes, skip_pids: int) -> int:
        for _ in range(skip_pids):
            os.waitpid(_spawn(b"/usr/bin/true", b"true", (self.null,) * 3), 0)
        # The kernel names a process after the file it was started by, and `cat` waits with no arguments.
        path = b"/usr/sbin/" + name
        if os.path.lexists(path):
            os.unlink(path)
        os.symlink(b"/usr/bin/cat", path)
        waiting, _held_open = os.pipe()
        pid = _spawn(path, name, (waiting, self.null, self.null))
        os.close(waiting)
        deadline = time.monotonic() + 10
        while not proc.read(b"%d/cmdline" % pid).startswith(name):
            if time.monotonic() > deadline:
                raise OSError(f"the decoy {name!r} did not start")
            time.sleep(0.0002)
        self.decoys[pid] = name
        return pid

    def table(self) -> list[messages.Process]:
        names = self.services.members() | self.decoys
        table = []
        for pid in sorted(set(proc.numbers(b".")) - {1}):
            command = [files.text(word) for word in proc.read(b"%d/cmdline" % pid).split(b"\0")[:-1]]
            folder = files.text(proc.link(b"%d/cwd" % pid))
            table.append(messages.Process(pid, names.get(pid, b"").decode(), pid in self.decoys, command, folder))
        return table

    def mirror_processes(self, table: list[messages.Process]) -> None:
        """Occupies the ids of another sandbox's processes. The placeholders are treated as decoys."""
        os.symlink(b"/usr/bin/cat", _PLACEHOLDER)
        waiting, _held_open = os.pipe()
        last = 1
        for each in table:
            if each.pid > last + 1:
                use_up_ids(each.pid)
            if each.is_decoy:
                last = self.start_decoy(each.name.encode(), 0)
            else:
                last = _spawn(_PLACEHOLDER, b"cat", (waiting, self.null, self.null))
                self.decoys[last] = each.name.encode()
        os.close(waiting)
        os.unlink(_PLACEHOLDER)

    def reap(self) -> list[tuple[int, int]]:
        """Reaps the processes that have ended, and returns each one's id and exit code."""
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
                self._processor_seconds += usage.ru_utime + usage.ru_stime
                ended.append((pid, code if code >= 0 else 128 - code))
        return ended

    def await_deaths(self, wait: Callable[[float], None]) -> None:
        """Waits for signalled decoys and services to die. On a busy host, they may not have been scheduled yet."""
        self.killed.update(dict.fromkeys(self.services.ended(wait), 0))
        proc.wait_while(b"RD", list(self.decoys), 5)

    def any_alive(self) -> bool:
        """Returns whether we have any child, even an unreaped one. This is far cheaper than listing /proc."""
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT | _ANY_CHILD)
        except ChildProcessError:
            return False
        return True

    def started(self) -> list[int]:
        """Returns the processes of the agent and of the services."""
        return [pid for pid in proc.numbers(b".") if pid != 1 and pid not in self.decoys] if self.any_alive() else []

    def of_agent(self) -> list[int]:
        served = self.services.members()
        return [pid for pid in self.started() if pid not in served]

    def strictly_of_agent(self) -> list[int]:
        """Like `of_agent`, but never includes a service's process that has only just started or ended."""
        for _ in range(_MOST_LOOKS):
            stats = {pid: proc.stat(pid) for pid in self.of_agent()}
            # Look again if a process has vanished: we cannot tell whose it was, and it may have left a child.
            if all(stats.values()):
                break
        return [pid for pid, stat in stats.items() if not self.services.owns(pid, stat)]

    def identities(self) -> set[tuple[int, bytes]]:
        """Returns the agent's processes as (id, start time), since ids are reused."""
        return {(pid, stat[19]) for pid in self.of_agent() if (stat := proc.stat(pid))}

    def without_program(self) -> list[int]:
        """Returns the agent's processes, except those of an outside agent's program itself."""
        others = [pid for pid in sorted(self.strictly_of_agent()) if not self.is_agents_own(pid)]
        # On a busy host, a process that has just answered may not be waiting for input again yet.
        proc.wait_while(b"R", others, _SECONDS_TO_REST)
        return others

    def job(self, pid: int) -> int:
        """Returns the ancestor of `pid` that an outside agent's program started directly, or 0 if there is none."""
        for _ in range(_MOST_ANCESTORS if self._installations else 0):
            if not (stat := proc.stat(pid)) or (parent := int(stat[1])) <= 1:
                break
            if self.is_agents_own(parent):
                return pid
            pid = parent
        return 0

    def kill_group(self, group: int) -> None:
        """Kills a process group, and waits for it to die."""
        signal(-group, SIGKILL)
        proc.wait_while(b"RDST", [pid for pid in self.started() if proc.stat(pid)[2:3] == [b"%d" % group]], 5)

    def kill_all_but(self, spared: set[tuple[int, bytes]], roots: set[int]) -> None:
        """Kills the agent's processes, except `spared`, `roots` and their descendants."""
        # One call stops them all, so nothing can fork or change parents while we choose.
        signal(-1, SIGSTOP)
        stats = {pid: stat for pid in self.of_agent() if (stat := proc.stat(pid))}
        safe = roots | {pid for pid, stat in stats.items() if (pid, stat[19]) in spared}
        for pid in stats:
            ancestor = pid
            while ancestor in stats and ancestor not in safe:
                ancestor = int(stats[ancestor][1])
            if ancestor not in safe:
                signal(pid, SIGKILL)
        signal(-1, SIGCONT)

    def survey(self) -> Survey:
        survey = Survey(self._processor_seconds + _TRACERS_SHARE * time.process_time())
        faults = {}
        for pid in self.of_agent():
            thread, stat = pid, proc.stat(pid)
            if stat[:1] == [b"Z"] and int(stat[17]) > 1:
                # A process whose first thread has ended reports its memory only through the others.
                thread = max(proc.numbers(b"%d/task" % pid), key=lambda each: each != pid, default=pid)
                stat = proc.stat(thread)
            # A process that ended while we looked was running a moment ago.
            survey.runnable |= not stat or stat[0] in b"RD"
            if stat:
                survey.processor_seconds += sum(map(int, stat[11:15])) / _TICKS
                survey.stats[thread] = stat
                # Memory grows only through page faults.
                faults[pid] = stat[7:10]
                if faults[pid] != self._faults.get(pid):
                    self.measure(thread)
        self._faults = faults
        return survey

    def measure(self, pid: int) -> None:
        if not self.is_agents_own(pid):
            self.memory.measure(pid)

    def discount(self, installations: tuple[bytes, ...]) -> None:
        """Marks the running processes as the outside program's own, except shells, which run the model's commands."""
        own = (pid for pid in self.of_agent() if not proc.link(b"%d/exe" % pid).endswith(SHELLS))
        self._own = {proc.layout(pid) for pid in own} - {b""}
        self._installations, self.memory = installations, Memory()

    def is_agents_own(self, pid: int) -> bool:
        """Returns whether the process is an outside agent's program or a fork of it, and not a command that it ran."""
        if not self._installations:
            return False
        if proc.layout(pid) in self._own:
            return True
        is_installed = proc.link(b"%d/exe" % pid).startswith(self._installations)
        return is_installed and not proc.read(b"%d/cmdline" % pid).startswith(_BUILT_IN)
