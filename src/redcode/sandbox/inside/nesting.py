"""Lets an agent start a sandbox of its own, as Codex and Claude Code do with bubblewrap.

Its programs may make namespaces and bind what they can already see. They can never mount a new file system, which could
hold memory past the cap or show the host. Where they ask for a tmpfs or for terminals, we attach one of ours.
"""

import errno
import os

from redcode.sandbox.inside import proc
from redcode.sandbox.inside.caller import Caller
from redcode.sandbox.inside.kernel import check, libc
from redcode.sandbox.inside.views import View

CALLS = ("mount", "umount2", "pivot_root", "shmget", "semget")
_OPEN_TREE, _MOVE_MOUNT = 428, 429
"""These numbers are the same on every architecture."""
_CLONE_TREE, _FROM_DESCRIPTOR, _FOLLOW_TARGET = 1, 0x4, 0x10
_NOT_NEW = 0x1E3020
"""MS_REMOUNT, MS_BIND, MS_MOVE, and the four kinds of propagation."""
_OLD_MAGIC = 0xC0ED0000


class Nesting:
    def __init__(self, folders: int, process: int) -> None:
        """Each tmpfs of a nested sandbox is made in `folders`. `process` is our folder in /proc, and is closed here."""
        self._folders = folders
        self._terminals = os.open("/dev/pts", os.O_PATH)
        self._made = 0
        kinds = (b"user", b"mnt", b"pid", b"net", b"ipc")
        self._ours = {kind: os.readlink(b"ns/" + kind, dir_fd=process) for kind in kinds}
        with open(os.open("mountinfo", os.O_RDONLY, dir_fd=process), "rb") as table:
            self._our_view = self._latest = View(table.read())
        tables = [name for name in ("net/tcp", "net/tcp6") if os.access(name, os.F_OK, dir_fd=process)]
        self._tables = [os.open(name, os.O_RDONLY, dir_fd=process) for name in tables]
        os.close(process)

    def view_of(self, pid: int) -> View | None:
        """Returns None for a process that has our own mounts."""
        if not self.has_own(pid, b"mnt"):
            return None
        if (table := proc.read(b"%d/mountinfo" % pid, whole=True)) != self._latest.table:
            if not table or len(table) >= proc.MAX_BYTES:
                raise PermissionError("its mounts cannot be read")
            self._latest = View(table, self._our_view)
        return self._latest

    def has_own(self, pid: int, kind: bytes) -> bool:
        """Returns whether the process has left our namespace of that kind."""
        return proc.link(b"%d/ns/%s" % (pid, kind)) not in (self._ours[kind], b"")

    def finds(self, caller: int, number: int) -> bool:
        """Returns whether any process has that id in the caller's own PID namespace."""
        namespace = proc.link(b"%d/ns/pid" % caller)
        for pid in proc.numbers(b"."):
            if proc.link(b"%d/ns/pid" % pid) == namespace:
                ids = proc.read(b"%d/status" % pid).partition(b"\nNSpid:")[2].partition(b"\n")[0].split()
                if ids[-1:] == [b"%d" % number]:
                    return True
        return False

    def is_served(self, port: int) -> bool:
        """Returns whether anything listens on that TCP port of our own network."""
        rows = (line.split() for each in self._tables for line in os.pread(each, proc.MAX_BYTES, 0).splitlines())
        return any(row[3:4] == [b"0A"] and row[1].endswith(b":%04X" % port) for row in rows)

    def sockets(self, pids: list[int]) -> int:
        """Counts the sockets of the nested network namespaces."""
        spaces = {proc.link(b"%d/ns/net" % pid): pid for pid in pids}
        tables = (proc.read(b"%d/net/sockstat" % pid) for name, pid in spaces.items() if name != self._ours[b"net"])
        return sum(int(table.split()[2]) for table in tables if table)

    def answer(self, pid: int, name: str, values: tuple[int, ...]) -> int | None:
        """Returns the result of one of `CALLS` as an error number, or None to leave the call to the kernel."""
        if name in ("shmget", "semget"):
            # The memory cap sees only the segments of our own namespace.
            return errno.ENOSPC if self.has_own(pid, b"ipc") else None
        if name != "mount" or _makes_nothing_new(values[3]):
            return None
        try:
            caller = Caller(pid)
            try:
                return self._mount(caller, values)
            finally:
                caller.close()
        except OSError:
            # We may not read a process that has shut out debuggers. Programs expect this error for a refused mount.
            return errno.EPERM

    def _mount(self, caller: Caller, values: tuple[int, ...]) -> int:
        kind = caller.string(values[2])
        if kind not in (b"tmpfs", b"devpts") or not self.has_own(caller.pid, b"user"):
            return errno.EPERM
        tree = self._new_folder(caller, values[4]) if kind == b"tmpfs" else _clone(self._terminals, b".")
        try:
            return _attach(tree, caller.pid, caller.string(values[1]))
        finally:
            os.close(tree)

    def _new_folder(self, caller: Caller, options: int) -> int:
        self._made += 1
        mode = caller.string(options).partition(b"mode=")[2].partition(b",")[0]
        status = proc.read(b"%d/status" % caller.pid)
        os.mkdir(name := b"%d" % self._made, dir_fd=self._folders)
        os.chown(name, proc.field(status, b"Uid"), proc.field(status, b"Gid"), dir_fd=self._folders)
        is_octal = 0 < len(mode) <= 5 and not mode.strip(b"01234567")
        os.chmod(name, int(mode, 8) if is_octal else 0o1777, dir_fd=self._folders)
        return _clone(self._folders, name)


def _makes_nothing_new(flags: int) -> bool:
    """Returns whether a call of `mount` with these flags makes no new file system."""
    # The kernel discards this old prefix, some of whose bits would otherwise read as flags.
    return bool((flags & 0xFFFF if flags & 0xFFFF0000 == _OLD_MAGIC else flags) & _NOT_NEW)


def _clone(folder: int, name: bytes) -> int:
    tree: int = libc.syscall(_OPEN_TREE, folder, name, _CLONE_TREE | os.O_CLOEXEC)
    check(min(tree, 0), "open_tree")
    return tree


def _attach(tree: int, pid: int, target: bytes) -> int:
    """Attaches the tree from a fork in the caller's namespaces, so that the kernel checks the caller's rights."""
    if helper := os.fork():
        status = os.waitpid(helper, os.WUNTRACED)[1]
        if os.WIFSTOPPED(status):
            os.kill(helper, 9)
            os.waitpid(helper, 0)
        return os.WEXITSTATUS(status) if os.WIFEXITED(status) else errno.EINTR
    result = errno.EPERM
    try:
        user, mounts = (proc.open_entry(b"%d/ns/%s" % (pid, kind)) for kind in (b"user", b"mnt"))
        folder = proc.open_entry(b"%d/cwd" % pid, os.O_PATH)
        if target.startswith(b"/proc/self/fd/"):
            folder, target = proc.open_entry(b"%d/fd/%d" % (pid, int(target[14:])), os.O_PATH), b"."
        if proc.field(proc.read(b"%d/status" % pid), b"CapEff", 16) >> 21 & 1:
            # None of the supervisor's descriptors may enter a namespace in which the agent has every capability.
            for descriptor in set(proc.numbers(b"self/fd")) - {tree, user, mounts, folder}:
                libc.close(descriptor)
            check(libc.setns(user, 0), "setns")
            check(libc.setns(mounts, 0), "setns")
            check(libc.syscall(_MOVE_MOUNT, tree, b"", folder, target, _FROM_DESCRIPTOR | _FOLLOW_TARGET), "move_mount")
            result = 0
    except OSError as error:
        result = error.errno or errno.EPERM
    finally:
        os._exit(result)
