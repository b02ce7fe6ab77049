"""The sandbox's users: maps their ids, limits what root can do, and starts a command as one of them."""

import os
import resource

from redcode.sandbox.inside import messages
from redcode.sandbox.inside.kernel import check, libc

_CHOWN, _DAC_OVERRIDE, _FOWNER, _FSETID, _KILL, _SETGID, _SETUID = 0, 1, 3, 4, 5, 6, 7
_IPC_OWNER, _SYS_PTRACE, _SYS_ADMIN, _SETFCAP = 15, 19, 21, 31
ROOTS_CAPABILITIES = sum(1 << each for each in (_CHOWN, _DAC_OVERRIDE, _FOWNER, _FSETID, _KILL, _SETGID, _SETUID))
"""The most that any program in the sandbox can have. They are valid only in the sandbox's own user namespace."""
_SUPERVISORS = ROOTS_CAPABILITIES | 1 << _IPC_OWNER | 1 << _SYS_PTRACE | 1 << _SYS_ADMIN
"""The kernel lets no process inspect, slow down or reschedule one that has more capabilities than itself."""
_SET_DUMPABLE, _SET_KEEPCAPS, _CAPBSET_DROP = 4, 8, 24
_CAPABILITIES_VERSION = (0x20080522).to_bytes(4, "little") + bytes(4)


class Ids:
    """The `count` ids of every sandbox. In the fork server's own namespace, they begin at the server's uid."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._root = os.geteuid()
        self._creators: set[int] = set()
        # A line of a map may not span two lines of the parent's map, where root has a line of its own.
        lines = [f"0 {self._root} 1", *([f"1 {self._root + 1} {count - 1}"] if count > 1 else [])]
        self._map = "\n".join(lines).encode()

    def become_creator(self, processes: int) -> int:
        """Call it before making a user namespace, and `become_server` after. Returns a number for `release`.

        RLIMIT_NPROC counts each user's processes apart. But the kernel also counts a whole namespace against the limit
        of the uid that made it, so each sandbox is made by a uid that makes no other.
        """
        if self.count == 1:
            return 0
        while (creator := 1 + int.from_bytes(os.urandom(4), "little") % (self.count - 1)) in self._creators:
            pass
        self._creators.add(creator)
        hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
        resource.setrlimit(resource.RLIMIT_NPROC, (processes if hard < 0 else min(processes, hard), hard))
        os.seteuid(self._root + creator)
        return creator

    def become_server(self) -> None:
        os.seteuid(self._root)
        resource.setrlimit(resource.RLIMIT_NPROC, (resource.getrlimit(resource.RLIMIT_NPROC)[1],) * 2)

    def release(self, creator: int) -> None:
        self._creators.discard(creator)

    def map_for(self, pid: int) -> None:
        for name in ("uid_map", "gid_map"):
            descriptor = os.open(f"/proc/{pid}/{name}", os.O_WRONLY)
            try:
                os.write(descriptor, self._map)
            finally:
                os.close(descriptor)

    def become_root(self) -> None:
        """In the new namespace, once its ids are mapped."""
        if self.count > 1:
            os.setgroups([])
        os.setresgid(0, 0, 0)
        os.setresuid(0, 0, 0)
        # A change of uid gives our entries in /proc to an owner outside the sandbox.
        check(libc.prctl(_SET_DUMPABLE, 1, 0, 0, 0), "dumpable")


def limit_capabilities(nesting: bool) -> None:
    """From now on, a program that starts as root has ROOTS_CAPABILITIES, and no set-uid file gives more.

    With `nesting` it also has CAP_SETFCAP, as in a default container. Without that, root cannot map itself into a user
    namespace.
    """
    capability, more = 0, 1 << _SETFCAP if nesting else 0
    while (ROOTS_CAPABILITIES | more) >> capability & 1 or libc.prctl(_CAPBSET_DROP, capability, 0, 0, 0) == 0:
        capability += 1
    check(libc.capset(_CAPABILITIES_VERSION, (_SUPERVISORS | more).to_bytes(4, "little") * 2 + bytes(16)), "capset")
    check(libc.prctl(_SET_DUMPABLE, 0, 0, 0, 0), "dumpable")


def become(account: messages.Account) -> None:
    """In a fork of the supervisor that is about to start a program."""
    if account.uid or account.gid or account.groups:
        # Until the program starts, this process has the supervisor's memory, which its capabilities protect.
        check(libc.prctl(_SET_KEEPCAPS, 1, 0, 0, 0), "keeping capabilities")
        os.setgroups(account.groups)
        os.setresgid(account.gid, account.gid, account.gid)
        os.setresuid(account.uid, account.uid, account.uid)
