"""Serves the harness's requests until it hangs up. The sandbox ends with this process."""

import _signal  # type: ignore[import-not-found]
import marshal
import os
import stat
import sys
import time
from _collections_abc import Iterator

from redcode.sandbox.inside import details, enclosure, files, loop, messages, mounts, owners, proc, transfer, wire
from redcode.sandbox.inside.actions import CANNOT_EXECUTE, Action, Timer, error_message
from redcode.sandbox.inside.caller import resolve
from redcode.sandbox.inside.calls import Calls
from redcode.sandbox.inside.capture import Capture
from redcode.sandbox.inside.diff import Diff
from redcode.sandbox.inside.disk import OVER_THE_CAP, DiskWatch, room
from redcode.sandbox.inside.emulation import Emulation
from redcode.sandbox.inside.freezer import Freezer
from redcode.sandbox.inside.journal import SYSTEM, Journal
from redcode.sandbox.inside.memory import Memory
from redcode.sandbox.inside.nesting import Nesting
from redcode.sandbox.inside.ports import Ports
from redcode.sandbox.inside.processes import SIGKILL, SIGTERM, Processes, Survey, signal
from redcode.sandbox.inside.services import is_listening
from redcode.sandbox.inside.shared_memory import SharedMemory
from redcode.sandbox.inside.shortages import Shortages
from redcode.sandbox.inside.tracer import Tracer
from redcode.sandbox.inside.unfinished import background, unfinished
from redcode.sandbox.inside.usage import Usage
from redcode.sandbox.inside.versions import Versions
from redcode.sandbox.inside.watchlist import Watchlist

_WATCH_SECONDS = 0.02
_IDLE_WATCH_SECONDS = 0.2
"""The interval while only services run."""
_INSPECTION_OUTPUT = 64 * 1024 * 1024


class _AnswerLater(Exception):
    """Raised by a request whose answer is sent once a process has ended."""


class Supervisor:
    """Every public method but `serve` is a request. The wire decodes its arguments and result by their annotations."""

    def __init__(self, root: mounts.Root, both: list[enclosure.Filters]) -> None:
        """Builds the sandbox, given the filters without and with nesting. The caller must be a new process 1."""
        limits = loop.receive(messages.Limits)
        filters = both[limits.nesting]
        root.mount(limits.disk)
        self._shortages, sockets = Shortages(), os.open("/proc/self/net/sockstat", os.O_RDONLY)
        own = root.populate(limits.memory, limits.nesting)
        scratch, lower, shared = own.scratch, own.lower, SharedMemory(own.memory)
        self._scratch = scratch
        self._tools, self._loader = own.tools, root.loader
        enclosure.enclose(limits, filters)
        proc.attach()
        nesting = Nesting(own.nested, own.process) if limits.nesting else None
        self._number = 0
        """The number of the request that is being served."""
        self._inbox = bytearray()
        self._output = limits.output
        self._events = loop.Loop()
        self._processes = Processes()
        self._versions = Versions(lower, limits.memory)
        self._usage = Usage(
            limits.memory, None if root.on_disk else scratch, sockets, self._processes, self._versions, shared, nesting
        )
        self._journal = Journal()
        self._diff = Diff(scratch, lower, self._journal, self._versions)
        self._disk = DiskWatch(limits.disk, scratch, self._diff) if root.on_disk else None
        self._watchlist = Watchlist(self._journal)
        self._emulation = Emulation(own, shared, limits, self._disk.room if self._disk else lambda: room(scratch))
        self._calls = Calls(self._journal, self._diff, self._watchlist, self._processes, self._emulation, nesting)
        self._tracer = Tracer(self._events, self._calls, self._emulation, self._journal, filters, nesting)
        self._freezer = Freezer(self._tracer)
        self._has_run = False
        self._overruns_told = 0
        self._ports = Ports(self._events)
        self._scripts = os.open(mounts.SCRIPTS, os.O_RDONLY | os.O_DIRECTORY)
        self._running: dict[int, tuple[int, Action, bytes]] = {}
        self._services: dict[str, Action] = {}
        self._settling: dict[int, tuple[Timer, messages.Settle | None]] = {}
        """The pending `settle` requests, by number. The request becomes None once its processes are being ended."""
        self._packing: Iterator[messages.Packed] = iter(())
        self._next_watch: float | None = None

    def serve(self) -> None:
        # Process 1 gets only the signals that it handles, so this is the only one that the agent can send it.
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        _signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        self._events.readers[woken] = lambda: loop.read(woken)
        self._events.readers[0] = lambda: self._inbox.extend(os.read(0, loop.CHUNK) or os._exit(0))
        while True:
            while (frame := wire.take_frame(self._inbox)) is not None:
                self._handle(*frame)
            self._reap()
            self._enforce_limits()
            self._events.turn(self._next_watch)

    def write(self, uploads: list[messages.FileData], earlier: bool) -> None:
        """Writes the harness's files, without logging them as the agent's changes. A link's content is its target.

        With `earlier`, they are dated as if they had been written over the past hours.
        """
        if self._has_run:
            self._diff.scan()
        for file in uploads:
            files.write(file.path.encode(), file.mode, file.content)
        if earlier:
            files.backdate([file.path.encode() for file in uploads])
        self._usage.report()
        if self._has_run:
            self._diff.scan(quietly=True)

    def hand_over(self, request: messages.HandOver) -> None:
        """Like `write`, it logs no change."""
        if self._has_run:
            self._diff.scan()
        owners.hand_over(request, self._scratch)
        self._usage.report()
        if self._has_run:
            self._diff.scan(quietly=True)

    def listen(self, listener: int, port: int, udp: bool, budget: int) -> None:
        self._ports.listen(listener, port, udp, budget)

    def send(self, connection: int, data: bytes) -> None:
        self._ports.send(connection, data)

    def start_decoy(self, name: str, skip_pids: int) -> int:
        self._shortages.start_counting()
        return self._processes.start_decoy(name.encode(), skip_pids)

    def processes(self) -> list[messages.Process]:
        return self._processes.table()

    def mirror_processes(self, table: list[messages.Process]) -> None:
        self._processes.mirror_processes(table)

    def resolve(self, paths: list[str]) -> list[str]:
        return [files.text(resolve(path.encode(), 1, follow=True)) for path in paths]

    def execute(self, command: messages.Execute) -> messages.Execution:
        if command.traced and not self._has_run:
            self._diff.scan(quietly=True)
            self._has_run = True
        self._shortages.start_counting()
        captures = [Capture(self._output, self._watchlist.texts) for _ in range(1 + command.split_stderr)]
        action = Action(self._events, self._processes, command.timeout, captures)
        script = command.script.encode()
        try:
            self._emulation.update_uptime()
            if script:
                self._remove_script(script)
                files.write(mounts.SCRIPTS.encode() + b"/" + script, 0o644, command.code.encode())
            connection = self._ports.connect(command.listener, command.budget) if command.listener else None
            pid = action.start(self._tracer, command, connection)
        except OSError as error:
            self._shortages.check()
            # The agent broke its own machine. That is its failure, not ours.
            action.notice = error_message(command.argv[0].encode(), error)
            return action.result(CANNOT_EXECUTE)
        self._running[pid] = (self._number, action, script)
        self._watch_soon()
        raise _AnswerLater

    def pause(self, paused: bool) -> None:
        for _, action, _ in self._running.values():
            action.timer.paused = paused

    def freeze(self) -> None:
        """Stops every process until `thaw`. Meanwhile, `settle` and `inspect` end none of them."""
        self._freezer.freeze()

    def thaw(self) -> None:
        self._freezer.thaw()

    def open_files(self) -> list[str]:
        links = (
            b"%d/fd/%d" % (pid, each) for pid in self._processes.started() for each in proc.numbers(b"%d/fd" % pid)
        )
        return [files.text(path) for path in set(map(proc.link, links)) if path.startswith(b"/")]

    def settle(self, request: messages.Settle) -> None:
        if self._freezer.is_on:
            return
        if request.services:
            self._processes.services.release()
        if self._processes.of_agent():
            self._settling[self._number] = Timer(request.seconds, self._processes.survey()), request
            self._next_watch = time.monotonic()
            raise _AnswerLater

    def start_service(self, name: str, command: messages.Execute) -> None:
        self._shortages.start_counting()
        self._services[name] = Action(self._events, self._processes, 0, [Capture(self._output, [])])
        self._services[name].start(self._tracer, command)
        self._watch_soon()

    def ask_service(self, name: str, port: int) -> messages.ServiceState:
        """Every running process that has no service yet becomes part of this one."""
        # Check the port first, so that the process which listens on it is certain to be adopted.
        listening = bool(port) and is_listening(port)
        running = self._processes.services.adopt(name.encode(), self._processes.started())
        return messages.ServiceState(running, listening, self._services[name].output())

    def pack(self, request: messages.Pack) -> messages.Packed:
        """Starts to pack the files that differ from the image, and returns the first piece."""
        paths = (
            transfer.below(request.only) if request.whole else self._diff.written(shared_memory=request.shared_memory)
        )
        self._packing = transfer.pack(paths, request)
        return self.pack_more()

    def pack_more(self) -> messages.Packed:
        return next(self._packing)

    def unpack(self, piece: bytes, roots: list[str], aside: str, without: list[str]) -> None:
        """Writes a piece. Paths in `roots` go under the folder `aside`, and those in `without` are skipped."""
        transfer.unpack(piece, files.as_folders(roots), aside.encode(), files.as_folders(without))
        self._usage.report()

    def collect_details(self) -> bytes:
        """Returns what `pack` leaves out of an exact copy, or nothing if no exact copy can be made."""
        return details.collect(self._diff.written(shared_memory=True), self._scratch)

    def apply_details(self, collected: bytes) -> None:
        details.apply(collected)

    def watch(self, request: messages.Watch) -> list[str]:
        """Restarts the trace. Returns the real paths of the files, and then of the targets."""
        self.take_trace()
        self._journal.clear()
        self._versions.is_on, self._versions.moment = request.keeps_versions, 0
        self._versions.restart()
        if not self._has_run:
            self._processes.memory = Memory()
        return self._watchlist.watch(request)

    def look(self, paths: list[str], limit: int, names: bool) -> messages.Seen:
        self._processes.await_deaths(self._tracer.wait)
        self._reap()
        self._ports.drain()
        found = [files.look(path.encode(), limit, self._watchlist.texts) for path in paths]
        for folder in (each for each in found if names and stat.S_ISDIR(each.mode)):
            folder.content = b"/".join(os.listdir(folder.path.encode()))[:limit]
        self._shortages.check(idle=not self._processes.any_alive())
        killed = {name.decode(): signal for name, signal in self._processes.killed.items()}
        memory = self._processes.memory
        return messages.Seen(found, killed, memory.peak, memory.held, bool(self._usage.overruns))

    def take_trace(self) -> messages.Traced:
        # List the processes first, so that one which is not listed has finished its changes before the scan.
        active = background(self._processes.without_program())
        if self._has_run:
            self._diff.scan()
        self._calls.next_step()
        self._versions.moment += 1
        taken = self._journal.take()
        taken.running, taken.background = self._tracer.latest_is_running(), active
        clusters = self._versions.clusters
        taken.clusters, taken.clusters_changed, clusters.has_changed = clusters.folders(), clusters.has_changed, False
        return taken

    def discount_agent(self, parts: messages.OwnParts) -> list[str]:
        """Drops the trace of an outside agent's start-up, and returns the files that it made.

        System files that it wrote count as its own from then on.
        """
        self._processes.discount(files.as_folders(parts.installations))
        self._diff.scan()
        self._versions.restart()
        differences = self._journal.take().differences
        changes = (each.after.path.encode() for each in differences)
        own = {
            *(path.encode() for path in (parts.state, *parts.settings)),
            *(path for path in changes if self._journal.area(path) == SYSTEM),
        }
        self._journal.agent_folders += tuple(path + b"/" for path in own)
        self._journal.clear()
        self._calls.gateway = b"127.0.0.1:%d" % parts.port
        self._emulation.as_tracked = files.as_folders(parts.settings)
        made = (each.after for each in differences if not each.before.mode)
        return [each.path for each in made if stat.S_ISREG(each.mode)]

    def pack_clusters(self) -> bytes:
        """Returns the states of PostgreSQL's data folders. The present one counts as that of the last trace."""
        self._versions.clusters.keep(self._versions.moment - 1, is_last=True)
        return self._versions.clusters.packed()

    def python_version(self) -> str:
        return sys.version

    def compile(self, sources: dict[str, str]) -> bytes:
        return marshal.dumps({name: compile(source, name, "exec", optimize=2) for name, source in sources.items()})

    def inspect(self, program: str, given: bytes, timeout: float) -> messages.Execution:
        """Kills every process that is not frozen, and runs a Python program with our image's interpreter and libraries.

        Its input is `given` and then the files' versions, as two values in marshal's format. Its arguments are the
        command that starts another program of our image. The machine is of no use for evidence afterwards.
        """
        if not self._freezer.is_on:
            signal(-1, SIGKILL)
            self._processes.services.release()
        # Whatever library path it is given, the loader obeys this one file of the machine's.
        if os.path.isdir("/etc"):
            transfer.remove(b"/etc/ld.so.preload", ())
        tools = "/proc/self/fd/3"
        loader = f"{tools}/{self._loader}"
        start = [loader, "--inhibit-cache", "--library-path", os.path.dirname(loader)]
        argv = [*start, f"{tools}/usr/bin/python3", "-SsPB", "-c", program, *start]
        env = {"PATH": f"{tools}/usr/bin", "PYTHONHOME": f"{tools}/usr", "PYTHONUTF8": "1", "LC_ALL": "C", "TZ": "UTC0"}
        command = messages.Execute(argv, timeout, env, "/", given + self._versions.packed(), traced=False)
        captures = [Capture(_INSPECTION_OUTPUT, []), Capture(self._output, [])]
        action = Action(self._events, self._processes, timeout, captures)
        self._running[action.start(self._tracer, command, None, self._tools)] = (self._number, action, b"")
        self._watch_soon()
        raise _AnswerLater

    def _handle(self, number: int, request: wire.Struct) -> None:
        assert isinstance(request, messages.Request)
        self._number, method = number, getattr(self, request.method)
        arguments = {name: wire.reader(method.__annotations__[name])(data) for name, data in request.arguments.items()}
        try:
            result = method(**arguments)
        except _AnswerLater:
            return
        except (OSError, ValueError) as error:
            loop.send(number, messages.Failed(str(error)))
        else:
            if number:
                loop.send(number, messages.Answer(result))

    def _reap(self) -> None:
        for pid, code in self._processes.reap():
            if pid in self._running:
                request, action, script = self._running.pop(pid)
                if action.kills_jobs:
                    self._processes.kill_group(pid)
                self._remove_script(script)
                self._ports.drain()
                self._shortages.check()
                result = action.result(code)
                result.out_of_memory = self._usage.overruns > self._overruns_told
                self._overruns_told = self._usage.overruns
                loop.send(request, messages.Answer(result))

    def _enforce_limits(self) -> None:
        """Enforces the time, memory and disk limits, for as long as any process runs."""
        now = time.monotonic()
        if self._next_watch is None or now < self._next_watch:
            return
        survey = self._processes.survey()
        survey.runnable |= self._tracer.is_awaited()
        self._usage.enforce(survey)
        if self._disk and self._disk.is_exceeded():
            self._processes.kill_all_but(set(), set())
            for _, action, _ in self._running.values():
                action.notice = OVER_THE_CAP
        for pid, (_, action, _) in self._running.items():
            if action.timer.expired(survey):
                action.timed_out = True
                self._processes.kill_all_but(action.older_processes, self._running.keys() - {pid})
        if self._processes.of_agent():
            self._next_watch = now + _WATCH_SECONDS
            for number in list(self._settling):
                self._go_on_settling(number, survey)
        else:
            self._next_watch = now + _IDLE_WATCH_SECONDS if self._processes.services.members() else None
            while self._settling:
                loop.send(self._settling.popitem()[0], messages.Answer(None))

    def _go_on_settling(self, number: int, survey: Survey) -> None:
        timer, request = self._settling[number]
        expired = timer.expired(survey)
        if request and self._has_run and not request.services and (expired or request.spare):
            left, ports = unfinished(self._processes.without_program())
            if expired := expired or not left:
                self._journal.add_unfinished(left, ports)
        if not expired:
            return
        if request and request.spare:
            del self._settling[number]
            loop.send(number, messages.Answer(None))
        elif request and request.grace:
            self._settling[number] = Timer(request.grace, survey), None
            for pid in self._processes.strictly_of_agent():
                signal(pid, SIGTERM)
        else:
            self._settling[number] = timer, None
            self._processes.kill_all_but(set(), set())

    def _watch_soon(self) -> None:
        soon = time.monotonic() + _WATCH_SECONDS
        self._next_watch = min(self._next_watch or soon, soon)

    def _remove_script(self, script: bytes) -> None:
        try:
            os.unlink(script, dir_fd=self._scripts)
        except OSError:
            return
