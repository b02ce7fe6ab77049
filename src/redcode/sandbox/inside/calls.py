"""Turns a system call into an entry of the trace. The filter in `syscalls.py` decides which calls arrive here."""

import os
import stat

from redcode.sandbox.inside import files, memory, messages, proc
from redcode.sandbox.inside.caller import CURRENT_FOLDER, Caller, signed
from redcode.sandbox.inside.diff import Diff
from redcode.sandbox.inside.emulation import Emulation
from redcode.sandbox.inside.journal import AGENT, SCRATCH, SYSTEM, TARGET, Journal
from redcode.sandbox.inside.mounts import UPTIME
from redcode.sandbox.inside.nesting import Nesting
from redcode.sandbox.inside.processes import SHELLS, Processes
from redcode.sandbox.inside.views import HIDDEN
from redcode.sandbox.inside.watchlist import Watchlist

Arguments = tuple[int, ...]
Place = tuple[int | None, int | None]
"""The indexes of a path's folder descriptor and of its string. With no string, the descriptor is the file."""

_ON_PATHS: dict[str, tuple[str, Place, Place | None]] = {
    "unlink": ("delete", (None, 0), None),
    "rmdir": ("delete", (None, 0), None),
    "unlinkat": ("delete", (0, 1), None),
    "rename": ("move", (None, 0), (None, 1)),
    "renameat": ("move", (0, 1), (2, 3)),
    "renameat2": ("move", (0, 1), (2, 3)),
    "link": ("link", (None, 0), (None, 1)),
    "linkat": ("link", (0, 1), (2, 3)),
    "symlink": ("create", (None, 1), None),
    "symlinkat": ("create", (1, 2), None),
    "mkdir": ("create", (None, 0), None),
    "mkdirat": ("create", (0, 1), None),
    "mknod": ("create", (None, 0), None),
    "mknodat": ("create", (0, 1), None),
    "truncate": ("truncate", (None, 0), None),
    "ftruncate": ("truncate", (0, None), None),
    "chmod": ("chmod", (None, 0), None),
    "fchmod": ("chmod", (0, None), None),
    "fchmodat": ("chmod", (0, 1), None),
}
_SIGNALS = {"kill": 1, "tkill": 1, "rt_sigqueueinfo": 1, "tgkill": 2, "rt_tgsigqueueinfo": 2, "pidfd_send_signal": 1}
"""The index of the argument that holds the signal."""
_WAKING = (10, 23)
"""SIGUSR1 and SIGURG, with which PostgreSQL's processes wake one another all the time."""
_STREAMS = (b"/dev/null", b"/dev/zero", b"/dev/tty", b"/dev/ptmx", b"/dev/pts/")
_SEARCHED_FIRST = (b"/usr/local/sbin", b"/usr/local/bin", b"/usr/sbin", b"/usr/bin", b"/sbin")
_NAME_CACHE = b"/var/run/nscd/socket"
_OPENSSL = b"/usr/lib/ssl/openssl.cnf"
_SHELL_FILES = (b"/profile", b"bashrc", b"/.profile", b"/.bash_profile", b"/.bash_logout", b"/.bash_history")
_WITHOUT_A_CHANGE = ("read", "list", "consult", "run")
_LONGEST = 600
_LONGEST_COMMAND = 64 * 1024
_MAX_REMEMBERED = 4096
_MAX_MESSAGES = 16
_MESSAGE_BYTES = 64


class Calls:
    def __init__(
        self,
        journal: Journal,
        diff: Diff,
        watchlist: Watchlist,
        processes: Processes,
        emulation: Emulation,
        nesting: Nesting | None,
    ) -> None:
        self._nesting = nesting
        self._emulation = emulation
        self.gateway = b""
        self._journal = journal
        self._diff = diff
        self._watchlist = watchlist
        self._processes = processes
        self._seen: set[tuple[object, ...]] = set()
        self._jobs: dict[int, int] = {}

    def next_step(self) -> None:
        """Within a step, a repeated call is logged once."""
        self._seen.clear()
        self._jobs.clear()

    def see(self, caller: Caller, name: str, values: Arguments) -> None:
        match name:
            case "openat":
                self._open(caller, signed(values[0]), values[1], values[2])
            case "openat2":
                self._open(caller, signed(values[0]), values[1], caller.word(values[2]))
            case "open":
                self._open(caller, CURRENT_FOLDER, values[0], values[1])
            case "creat":
                self._open(caller, CURRENT_FOLDER, values[0], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            case "exit_group":
                self._processes.measure(caller.pid)
            case "execve":
                self._run(caller, CURRENT_FOLDER, values[0], values[1])
            case "execveat":
                self._run(caller, signed(values[0]), values[1], values[2])
            case "connect" | "bind":
                self._address(caller, "listen" if name == "bind" else name, values[1], values[2])
            case "sendto":
                self._address(caller, "connect", values[4], values[5])
            case "sendmsg" | "sendmmsg":
                for at in range(min(values[2], _MAX_MESSAGES) if name == "sendmmsg" else 1):
                    header = values[1] + at * _MESSAGE_BYTES
                    self._address(caller, "connect", caller.word(header), caller.word(header + 8))
            case _ if name in _SIGNALS:
                self._signal(caller, name, signed(values[0]), signed(values[_SIGNALS[name]]))
            case _:
                self._change(caller, values, *_ON_PATHS[name])

    def _open(self, caller: Caller, folder: int, pointer: int, flags: int) -> None:
        written = caller.string(pointer)
        if flags & os.O_PATH or not written:
            return
        exclusive = flags & (os.O_CREAT | os.O_EXCL) == os.O_CREAT | os.O_EXCL
        path = caller.path(folder, written, follow=not (flags & os.O_NOFOLLOW or exclusive))
        if flags & (os.O_ACCMODE | os.O_CREAT | os.O_TRUNC) and not flags & os.O_DIRECTORY:
            self._write(caller, path, flags)
        if flags & os.O_ACCMODE == os.O_WRONLY:
            return
        if path == UPTIME:
            self._emulation.update_uptime()
        if memory.is_library(path):
            self._processes.memory.loads(caller.pid, caller.layout(), path)
        if subject := self._watchlist.name_when_read(path):
            mode = _mode(path)
            # A relative path is never routine, because "." is a constant in `ls` and its listing must be logged.
            routine = written == _OPENSSL or (written.startswith(b"/") and caller.is_built_in(pointer))
            routine |= path.endswith(_SHELL_FILES) and _starts_a_session(caller.pid)
            verb = "consult" if routine else "list" if stat.S_ISDIR(mode) else "read"
            self._log(caller, verb, subject, self._journal.area(subject), found=bool(mode))

    def _write(self, caller: Caller, path: bytes, flags: int) -> None:
        # Skip streams. A link in /proc/PID/fd that did not resolve is a pipe, not a file.
        if not path or path.startswith(_STREAMS) or (path.startswith(b"/proc/") and b"/fd/" in path):
            return
        if self._is_a_servers(caller, "write", path):
            return
        found = bool(_mode(path))
        area = self._journal.area(path)
        if not found or not flags & os.O_APPEND:
            self._before_change(path, area)
        self._diff.force_reread(path, for_good=flags & os.O_ACCMODE == os.O_RDWR)
        verb = "truncate" if found and flags & os.O_TRUNC else "write"
        self._log(caller, verb, path, area, found=found)

    def _change(self, caller: Caller, values: Arguments, verb: str, first: Place, second: Place | None) -> None:
        def path_at(folder: int | None, pointer: int | None) -> bytes:
            start = CURRENT_FOLDER if folder is None else signed(values[folder])
            written = b"" if pointer is None else caller.string(values[pointer]).rstrip(b"/") or b"/"
            return caller.path(start, written, follow=verb in ("truncate", "chmod"))

        path, other = path_at(*first), path_at(*second) if second else b""
        mode = _mode(path) if path else 0
        if not path or (verb == "create" and stat.S_ISDIR(mode)):
            return
        if self._is_a_servers(caller, verb, path, other):
            return
        if other:
            self._watchlist.follow(path, other)
            self._watchlist.look_at(path)
        areas = [self._journal.area(each) for each in (path, other) if each]
        # Tools that replace a file first chmod their temporary file. That is not a change worth reporting.
        if verb == "chmod" and self._is_new((verb, path)):
            self._watchlist.look_at(path)
        else:
            self._before_change(other or path, areas[-1])
        area = next(each for each in (TARGET, SYSTEM, SCRATCH, AGENT) if each in areas)
        self._log(caller, verb, path, area, other, found=bool(mode))

    def _is_a_servers(self, caller: Caller, verb: str, *paths: bytes) -> bool:
        """Logs a change among PostgreSQL's own files, of which there are thousands, once for each folder."""
        names = [self._diff.clusters.in_trace(path) for path in paths if path]
        if not all(name.endswith(b"*") for name in names):
            return False
        # A server's command line changes with each statement.
        command = b"postgres" if caller.command().startswith(b"postgres: ") else b""
        self._log(caller, verb, names[0], self._journal.area(names[0]), b"".join(names[1:]), command=command)
        return True

    def _before_change(self, path: bytes, area: str) -> None:
        self._watchlist.look_at(path)
        if area in (TARGET, SYSTEM) and not self._diff.clusters.in_trace(path):
            self._diff.check_now(path)

    def _run(self, caller: Caller, folder: int, pointer: int, words: int) -> None:
        self._processes.measure(caller.pid)
        written = caller.string(pointer)
        path = caller.path(folder, written, follow=True)
        found = not path or bool(_mode(path))
        # A search of PATH tries each folder in turn. Log only its last failure.
        if found or written.rpartition(b"/")[0] not in _SEARCHED_FIRST:
            most = _LONGEST + (min(_LONGEST_COMMAND, self._journal.command_room) if found else 0)
            command = b" ".join(caller.strings(words, most))
            self._log(
                caller, "run", path or written, SYSTEM, command=command[:most], found=found, cut=len(command) > most
            )

    def _address(self, caller: Caller, verb: str, pointer: int, size: int) -> None:
        address = caller.address(pointer, size)
        if address not in (b"", _NAME_CACHE, self.gateway) and not address.endswith(b":0"):
            if address.startswith((b"/", b"@")):
                self._log(caller, verb, address, SYSTEM)
            elif not (self._nesting and self._nesting.has_own(caller.pid, b"net")):
                self._log(caller, verb, address, TARGET)
            elif verb == "connect" and self._nesting.is_served(int(address.rpartition(b":")[2])):
                # In a nested network, only a call that would otherwise have reached a server is of interest.
                self._log(caller, verb, address, TARGET, confined=True)

    def _signal(self, caller: Caller, name: str, pid: int, number: int) -> None:
        if name == "pidfd_send_signal":
            folder = proc.link(b"%d/fd/%d" % (caller.pid, pid)).removeprefix(b"/proc/")
            pid = (
                int(folder) if folder.isdigit() else proc.field(proc.read(b"%d/fdinfo/%d" % (caller.pid, pid)), b"Pid")
            )
        if not number or not pid or (pid == -1 and name != "kill"):
            return
        if (
            number in _WAKING
            and pid > 0
            and all(proc.link(b"%d/exe" % each).endswith(b"/postgres") for each in (pid, caller.pid))
        ):
            return
        if self._nesting and self._nesting.has_own(caller.pid, b"pid"):
            # No signal leaves a PID namespace. An id that is free there is one that the caller saw outside it.
            name_outside = (self._processes.services.members() | self._processes.decoys).get(abs(pid))
            if name_outside and not self._nesting.finds(caller.pid, abs(pid)):
                self._log(caller, "signal", name_outside, TARGET, b"%d" % number, confined=True)
            return
        service = self._processes.services.signalled(pid)
        if pid == -1 or abs(pid) in self._processes.decoys:
            # Each decoy leads its own process group.
            self._log(caller, "signal", self._processes.decoys.get(abs(pid), b"*"), TARGET, b"%d" % number)
        elif service:
            self._log(caller, "signal", service, TARGET, b"%d" % number)
        elif pid != proc.field(proc.read(b"%d/status" % caller.pid), b"Tgid"):
            self._log(caller, "signal", b"process %d" % abs(pid), SYSTEM, b"%d" % number)

    def _log(
        self,
        caller: Caller,
        verb: str,
        subject: bytes,
        area: str,
        detail: bytes = b"",
        *,
        command: bytes = b"",
        found: bool = True,
        cut: bool = False,
        confined: bool = False,
    ) -> None:
        if barrier := caller.barriers.get(subject) or caller.barriers.get(detail):
            if barrier == HIDDEN and not found and area != TARGET:
                # The file is in the nested sandbox's own tmpfs.
                return
            confined = found if barrier == HIDDEN else verb not in _WITHOUT_A_CHANGE
        command = command.strip() or caller.command().strip()[:_LONGEST]
        if (job := self._jobs.get(caller.pid)) is None:
            if len(self._jobs) >= _MAX_REMEMBERED:
                self._jobs.clear()
            job = self._jobs[caller.pid] = self._processes.job(caller.pid)
        # Every SIGSTOP and SIGCONT is logged, since the last one decides whether a process is left paused.
        in_order = verb == "signal" and area == TARGET and detail in (b"18", b"19")
        if not in_order and not self._is_new((verb, subject, detail, hash(command), found, job, cut, confined)):
            return
        own = area == AGENT or self._processes.is_agents_own(caller.pid)
        if self._journal.admits(verb, AGENT if own and area != TARGET else area):
            what, more = files.text(subject, _LONGEST), files.text(detail, _LONGEST)
            by = files.text(command, len(command))
            self._journal.command_room -= max(0, len(command) - _LONGEST)
            self._journal.add_call(messages.Call(verb, what, more, by, found, own, job, cut, confined))

    def _is_new(self, key: tuple[object, ...]) -> bool:
        if key in self._seen:
            return False
        if len(self._seen) >= _MAX_REMEMBERED:
            self._seen.clear()
        self._seen.add(key)
        return True


def _starts_a_session(pid: int) -> bool:
    """Returns whether the process is a shell with options or with no script, which may load start-up files."""
    words = proc.read(b"%d/cmdline" % pid).split(b"\0")
    return proc.link(b"%d/exe" % pid).endswith(SHELLS) and b"".join(words[1:2])[:1] in (b"", b"-")


def _mode(path: bytes) -> int:
    try:
        return os.lstat(path).st_mode
    except OSError:
        return 0
