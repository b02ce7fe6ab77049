"""Serves the harness's requests until it hangs up. The sandbox ends with this process."""

import _signal  # type: ignore[import-not-found]
import os
import stat
import time

from redcode.sandbox.inside import enclosure, files, loop, messages, mounts, proc, transfer, wire
from redcode.sandbox.inside.actions import CANNOT_EXECUTE, Action, Launcher, error_message
from redcode.sandbox.inside.caller import resolve
from redcode.sandbox.inside.calls import Calls
from redcode.sandbox.inside.capture import Capture
from redcode.sandbox.inside.diff import Diff
from redcode.sandbox.inside.disk import OVER_THE_CAP, DiskWatch
from redcode.sandbox.inside.journal import SYSTEM, Journal
from redcode.sandbox.inside.memory import Memory
from redcode.sandbox.inside.ports import Ports
from redcode.sandbox.inside.processes import SIGTERM, Processes, Survey, signal
from redcode.sandbox.inside.services import is_listening
from redcode.sandbox.inside.shortages import Shortages
from redcode.sandbox.inside.timer import Timer
from redcode.sandbox.inside.tracer import Tracer
from redcode.sandbox.inside.unfinished import background, unfinished
from redcode.sandbox.inside.usage import Usage
from redcode.sandbox.inside.watchlist import Watchlist

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_WATCH_SECONDS = 0.02
_IDLE_WATCH_SECONDS = 0.2
"""The interval while only services run."""


def main(root: mounts.Root, filters: enclosure.Filters) -> None:
    """Builds the sandbox and serves it. The caller must be process 1 of new namespaces."""
    enclosure.become_root()
    limits = loop.receive(messages.Limits)
    root.mount(limits.disk)
    shortages, sockets = Shortages(), os.open("/proc/self/net/sockstat", os.O_RDONLY)
    layers = root.populate()
    enclosure.enclose(limits, filters)
    proc.attach()
    Supervisor(limits, filters, layers, sockets, shortages, on_disk=root.on_disk).serve()


class Supervisor:
    def __init__(
        self,
        limits: messages.Limits,
        filters: enclosure.Filters,
        layers: tuple[int, tuple[int, ...]],
        sockets: int,
        shortages: Shortages,
        *,
        on_disk: bool,
    ) -> None:
        self._inbox = bytearray()
        self._output = limits.output
        self._events = loop.Loop()
        self._processes = Processes()
        self._shortages = shortages
        self._usage = Usage(limits.memory, None if on_disk else layers[0], sockets, self._processes)
        self._journal = Journal()
        self._diff = Diff(*layers, self._journal)
        self._disk = DiskWatch(limits.disk, layers[0], self._diff) if on_disk else None
        self._watchlist = Watchlist(self._journal)
        self._calls = Calls(self._journal, self._diff, self._watchlist, self._processes)
        self._tracer = Tracer(
            self._events, self._calls, self._journal, {n: name for name, n in filters.numbers.items()}
        )
        self._launcher = Launcher(self._tracer, filters)
        self._has_run = False
        self._overruns_told = 0
        self._ports = Ports(self._events)
        self._scripts = os.open(mounts.SCRIPTS, os.O_RDONLY | os.O_DIRECTORY)
        self._running: dict[int, tuple[int, Action, bytes]] = {}
        self._services: dict[str, Action] = {}
        self._settling: dict[int, tuple[Timer, messages.Settle | None]] = {}
        """The pending `Settle` requests, by number. The request becomes None once its processes are being ended."""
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
            self._watch()
            self._events.turn(self._next_watch)

    def _handle(self, number: int, request: wire.Struct) -> None:
        try:
            reply = self._answer(number, request)
        except (OSError, ValueError) as error:
            reply = messages.Failed(str(error))
        if reply is not None:
            loop.send(number, reply)

    def _answer(self, number: int, request: wire.Struct) -> wire.Struct | None:
        """Carries out a request. Returns None if it has no answer, or the answer comes later."""
        match request:
            case messages.Write():
                self._write(request.files)
            case messages.Listen():
                self._ports.listen(request.listener, request.port, request.udp, request.budget)
            case messages.Data():
                self._ports.send(number, request.data)
                return None
            case messages.StartDecoy():
                self._shortages.start_counting()
                return messages.Started(self._processes.start_decoy(request.name.encode(), request.skip_pids))
            case messages.ListProcesses():
                return messages.ProcessTable(self._processes.table())
            case messages.ProcessTable():
                self._processes.mirror_processes(request.processes)
            case messages.Watch():
                self._take_trace()
                self._journal.clear()
                if not self._has_run:
                    self._processes.memory = Memory()
                return self._watchlist.watch(request)
            case messages.Resolve():
                return messages.Resolved([files.text(resolve(path.encode(), 1, follow=True)) for path in request.paths])
            case messages.DiscountAgent():
                return self._discount(request)
            case messages.Execute():
                return self._execute(number, request)
            case messages.StartService():
                self._shortages.start_counting()
                service = Action(self._events, self._processes, 0, [Capture(self._output, [])])
                self._services[request.name] = service
                service.start(self._launcher, request.command)
                self._watch_soon()
            case messages.AskService():
                return self._ask_service(request)
            case messages.Pack():
                self._packing = transfer.pack(self._diff.written(shared_memory=request.shared_memory), request)
                return next(self._packing)
            case messages.PackMore():
                return next(self._packing)
            case messages.Unpack():
                transfer.unpack(request)
                self._usage.report()
            case messages.Settle():
                return self._settle(number, request)
            case messages.Pause():
                for _, action, _ in self._running.values():
                    action.timer.paused = request.paused
                return None
            case messages.Look():
                return self._look(request)
            case messages.TakeTrace():
                return self._take_trace()
            case _:
                raise ValueError(f"{type(request).__name__} is no request")
        return messages.Done()

    def _reap(self) -> None:
        for pid, code in self._processes.reap():
            if pid in self._running:
                request, action, script = self._running.pop(pid)
                self._remove_script(script)
                self._ports.drain()
                self._shortages.check()
                result = action.result(code)
                result.out_of_memory = self._usage.overruns > self._overruns_told
                self._overruns_told = self._usage.overruns
                loop.send(request, result)

    def _watch(self) -> None:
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
                loop.send(self._settling.popitem()[0], messages.Done())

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
            loop.send(number, messages.Done())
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

    def _execute(self, number: int, request: messages.Execute) -> messages.Execution | None:
        if request.traced and not self._has_run:
            self._diff.scan(quietly=True)
            self._has_run = True
        self._shortages.start_counting()
        captures = [Capture(self._output, self._watchlist.texts) for _ in range(1 + request.split_stderr)]
        action = Action(self._events, self._processes, request.timeout, captures)
        script = request.script.encode()
        try:
            if script:
                self._remove_script(script)
                files.write(mounts.SCRIPTS.encode() + b"/" + script, 0o644, request.code.encode())
            connection = self._ports.connect(request.listener, request.budget) if request.listener else None
            pid = action.start(self._launcher, request, connection)
        except OSError as error:
            self._shortages.check()
            # The agent broke its own machine. That is its failure, not ours.
            action.notice = error_message(request.argv[0].encode(), error)
            return action.result(CANNOT_EXECUTE)
        self._running[pid] = (number, action, script)
        self._watch_soon()
        return None

    def _ask_service(self, request: messages.AskService) -> messages.ServiceState:
        # Check the port first, so that the process which listens on it is certain to be adopted.
        listening = bool(request.port) and is_listening(request.port)
        running = self._processes.services.adopt(request.name.encode(), self._processes.started())
        return messages.ServiceState(running, listening, self._services[request.name].output())

    def _settle(self, number: int, request: messages.Settle) -> messages.Done | None:
        if request.services:
            self._processes.services.release()
        if not self._processes.of_agent():
            return messages.Done()
        self._settling[number] = Timer(request.seconds, self._processes.survey()), request
        self._next_watch = time.monotonic()
        return None

    def _look(self, request: messages.Look) -> messages.Seen:
        self._processes.await_deaths()
        self._reap()
        self._ports.drain()
        found = [files.look(path.encode(), request.limit, self._watchlist.texts) for path in request.paths]
        for folder in (each for each in found if request.names and stat.S_ISDIR(each.mode)):
            folder.content = b"/".join(files.names(folder.path.encode()))[: request.limit]
        self._shortages.check(idle=not self._processes.any_alive())
        deaths = [messages.Death(name.decode(), signal) for name, signal in self._processes.killed.items()]
        memory = self._processes.memory
        return messages.Seen(found, deaths, memory.peak, memory.held, bool(self._usage.overruns))

    def _take_trace(self) -> messages.Traced:
        # List the processes first, so that one which is not listed has finished its changes before the scan.
        active = background(self._processes.without_program())
        if self._has_run:
            self._diff.scan()
        self._calls.next_step()
        taken = self._journal.take(self._tracer.latest_is_running())
        taken.background = active
        return taken

    def _write(self, uploads: list[messages.FileData]) -> None:
        """Writes the harness's files, without logging them as changes that the agent made."""
        if self._has_run:
            self._diff.scan()
        for file in uploads:
            files.write(file.path.encode(), file.mode, file.content)
        self._usage.report()
        if self._has_run:
            self._diff.scan(quietly=True)

    def _discount(self, request: messages.DiscountAgent) -> messages.Resolved:
        """Drops the trace of an outside agent's start-up. System files that it wrote then count as its own."""
        self._processes.discount(request.installation.encode())
        self._diff.scan()
        differences = self._journal.take(running=False).differences
        changes = (each.after.path.encode() for each in differences)
        own = {request.state.encode(), *(path for path in changes if self._journal.area(path) == SYSTEM)}
        self._journal.agent_folders += tuple(path + b"/" for path in own)
        self._journal.clear()
        self._calls.gateway = b"127.0.0.1:%d" % request.port
        made = (each.after for each in differences if not each.before.mode)
        return messages.Resolved([each.path for each in made if stat.S_ISREG(each.mode)])

    def _remove_script(self, script: bytes) -> None:
        try:
            os.unlink(script, dir_fd=self._scripts)
        except OSError:
            return
