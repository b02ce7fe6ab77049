"""Finds the agent's processes that could still act on their own, by what each of their threads is waiting for."""

import os

from redcode.sandbox.inside import files, messages, proc

_RUNNING, _READ, _RECEIVE, _CHILD, _SLEEP, _LOCK, _OTHER = range(7)
_NUMBERS = {
    "x86_64": {_READ: (0, 43, 288), _RECEIVE: (45, 47), _CHILD: (61, 247), _SLEEP: (35, 230), _LOCK: (202,)},
    "aarch64": {_READ: (63, 202, 242), _RECEIVE: (207, 212), _CHILD: (260, 95), _SLEEP: (101, 115), _LOCK: (98,)},
}
"""read, accept and accept4; recvfrom and recvmsg; wait4 and waitid; nanosleep and clock_nanosleep; futex."""
_WAITS = {number: kind for kind, numbers in _NUMBERS.get(os.uname().machine, {}).items() for number in numbers}
_IDLERS = (b"/usr/bin/sleep", b"/bin/sleep", b"/usr/bin/tail")
_LISTENING = {b"tcp": b"0A", b"tcp6": b"0A", b"udp": b"07", b"udp6": b"07"}
_UNIX_LISTENING = b"00010000"
_LONGEST = 600
_MOST = 16


class _Process:
    def __init__(self, pid: int, stat: list[bytes], sockets: dict[bytes, int], *, has_child: bool) -> None:
        self.parent, self.session = int(stat[1]), stat[3]
        self.command = files.text(proc.read(b"%d/cmdline" % pid).replace(b"\0", b" ").strip(), _LONGEST)
        self.only_idles = proc.link(b"%d/exe" % pid) in _IDLERS
        held = (proc.link(b"%d/fd/%d" % (pid, each)) for each in proc.numbers(b"%d/fd" % pid))
        self.ports = sorted({sockets[each] for each in held if each in sockets})
        waits = _waits(pid)
        self.is_running = _RUNNING in waits
        self.has_timer = _SLEEP in waits
        self.only_waits = waits <= ({_READ, _RECEIVE, _LOCK, _CHILD} if has_child else {_READ, _RECEIVE, _LOCK})


def background(pids: list[int]) -> list[int]:
    """Returns the processes that do more than wait for input, which is all that an idle shell does."""
    return [pid for pid in pids if _waits(pid) != {_READ}]


def unfinished(pids: list[int]) -> tuple[list[messages.Unfinished], list[int]]:
    """Returns the processes that could still act, and the ports on which any of `pids` listens.

    A process that only waits for input or for a child cannot act, nor can a server that has set no timer.
    """
    stats = {pid: stat for pid in pids if (stat := proc.stat(pid)) and not proc.is_ending(pid)}
    sockets = _listening_sockets(list(stats))
    parents = {int(stat[1]) for stat in stats.values()}
    table = {pid: _Process(pid, stat, sockets, has_child=pid in parents) for pid, stat in stats.items()}
    ancestry = {pid: _with_ancestors(pid, table) for pid in table}
    servers = {pid for pid, each in table.items() if each.ports}
    launchers = {ancestor for pid in servers for ancestor in ancestry[pid]}
    found = []
    for pid, each in table.items():
        helps_a_server = (pid in launchers or not servers.isdisjoint(ancestry[pid])) and not each.is_running
        if each.only_waits or ((each.ports or helps_a_server) and not each.has_timer):
            continue
        if each.only_idles:
            # A `sleep` does nothing itself. Report the script that continues when it ends.
            waiting = [one for one in table.values() if one.session == each.session and one.only_waits]
            if not (script := table.get(each.parent) or next(iter(waiting), None)):
                continue
            found.append(messages.Unfinished(script.command, []))
        else:
            found.append(messages.Unfinished(each.command, each.ports))
    return found[:_MOST], sorted({port for each in table.values() for port in each.ports if port})


def _waits(pid: int) -> set[int]:
    """A process that has just gone counts as running, because a script starts and ends children while we look."""
    return {_awaited(pid, thread) for thread in proc.numbers(b"%d/task" % pid)} or {_RUNNING}


def _awaited(pid: int, thread: int) -> int:
    """Returns what a thread waits for, by its system call. Waiting for a lock with a timeout counts as sleeping."""
    words = proc.read(b"%d/task/%d/syscall" % (pid, thread)).split()
    kind = _WAITS.get(int(words[0]), _OTHER) if words and words[0].isdigit() else _RUNNING
    return _SLEEP if kind == _LOCK and int(words[4], 16) else kind


def _with_ancestors(pid: int, table: dict[int, _Process]) -> set[int]:
    line = set()
    while pid in table and pid not in line:
        line.add(pid)
        pid = table[pid].parent
    return line


def _listening_sockets(pids: list[int]) -> dict[bytes, int]:
    """Maps each listening socket's link in /proc/PID/fd to its port. A Unix socket has port 0."""
    found = {b"socket:[%s]" % row[6]: 0 for row in _rows(b"unix", pids) if row[3:4] == [_UNIX_LISTENING] and row[6:]}
    for name, state in _LISTENING.items():
        rows = (row for row in _rows(name, pids) if row[3:4] == [state] and row[9:])
        found |= {b"socket:[%s]" % row[9]: int(row[1].rpartition(b":")[2], 16) for row in rows}
    return found


def _rows(name: bytes, pids: list[int]) -> list[list[bytes]]:
    """Reads a table in /proc/PID/net, for each network that the processes are in."""
    networks = {proc.link(b"%d/ns/net" % pid): pid for pid in pids}
    tables = (proc.read(b"%d/net/%s" % (pid, name), whole=True) for pid in networks.values())
    return [line.split() for table in tables for line in table.splitlines()[1:]]
