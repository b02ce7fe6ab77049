"""The seccomp filters. They are compiled with the supervisor, by the image's libseccomp.

One confines the sandbox, and the others send a command's calls to the tracer. Calls that are not allowed
fail with ENOSYS, so whatever a newer kernel adds stays blocked. Left out on
purpose: namespaces and mounts; ptrace and its kin; key rings and the kernel log, which are the
host's; bpf, perf, io_uring and userfaultfd; message queues, whose memory no cap would count.

A second set of filters is for a sandbox that allows nesting. It adds the calls that bubblewrap needs.
"""

import errno
import os
import socket

_ALLOWED = """
    accept accept4 access alarm arch_prctl bind brk capget capset chdir chmod chown clock_getres
    clock_gettime clock_nanosleep close close_range connect copy_file_range creat dup dup2 dup3
    epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 execve
    execveat exit exit_group faccessat faccessat2 fadvise64 fchdir fchmod fchmodat fchown
    fchownat fcntl fdatasync fgetxattr flistxattr flock fork fremovexattr fsetxattr fstat fstatfs fsync
    ftruncate futex futex_waitv futimesat get_robust_list getcpu getcwd getdents getdents64 getegid
    geteuid getgid getgroups getitimer getpeername getpgid getpgrp getpid getppid getpriority getrandom
    getresgid getresuid getrlimit getrusage getsid getsockname getsockopt gettid gettimeofday getuid
    getxattr inotify_add_watch inotify_init inotify_init1 inotify_rm_watch ioctl ioprio_get kill
    landlock_add_rule landlock_create_ruleset landlock_restrict_self lchown lgetxattr link linkat listen
    listxattr llistxattr lremovexattr lseek lsetxattr lstat madvise membarrier mincore mkdir mkdirat mknod
    mknodat mlock mlock2 mmap mprotect mremap msync munlock munmap nanosleep newfstatat open openat
    openat2 pause pidfd_open pidfd_send_signal pipe pipe2 poll ppoll prctl pread64 preadv preadv2 pselect6
    pwrite64 pwritev pwritev2 read readahead readlink readlinkat readv recvfrom recvmmsg recvmsg
    removexattr rename renameat renameat2 restart_syscall rmdir rseq rt_sigaction rt_sigpending
    rt_sigprocmask rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo
    sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr sched_getparam
    sched_getscheduler sched_rr_get_interval sched_yield seccomp select sendfile sendmmsg sendmsg sendto
    set_robust_list set_tid_address setfsgid setfsuid setgid setgroups setitimer setpgid setregid
    setresgid setresuid setreuid setrlimit setsid setsockopt setuid setxattr shutdown sigaltstack signalfd
    signalfd4 splice stat statfs statx symlink symlinkat sysinfo tee tgkill time timer_create timer_delete
    timer_getoverrun timer_gettime timer_settime timerfd_create timerfd_gettime timerfd_settime times
    tkill truncate umask uname unlink unlinkat utime utimensat utimes vfork wait4 waitid write writev
    get_mempolicy ioprio_set mbind memfd_create mlockall munlockall sched_setaffinity sched_setattr sched_setparam
    sched_setscheduler semctl semget semop semtimedop set_mempolicy setpriority shmat shmctl shmdt shmget
    sync_file_range
"""
_NOT_PERMITTED = """
    acct chroot clock_settime delete_module finit_module init_module mount pivot_root ptrace reboot setdomainname
    sethostname setns settimeofday swapoff swapon syslog umount2 unshare
"""
"""These fail as they do in a container."""
_NEW_NAMESPACES = 0x7E020000
_CGROUP_AND_TIME = 0x02000080
"""No sandbox may make these namespaces."""
_FOR_NESTING = ("mount", "pivot_root", "umount2")
_FOR_THE_SUPERVISOR = ("setns", "open_tree", "move_mount")
_OF_SYSTEM_V = ("shmget", "semget")
_NETLINK_ROUTE, _NETLINK_SOCK_DIAG, _NETLINK_AUDIT = 0, 4, 9
_TRACED = """
    bind chmod connect creat execve execveat exit_group fchmod fchmodat ftruncate kill link linkat mkdir mkdirat
    mknod mknodat open openat openat2 pidfd_send_signal rename renameat renameat2 rmdir rt_sigqueueinfo
    rt_tgsigqueueinfo sendmmsg symlink symlinkat tgkill tkill truncate unlink unlinkat
"""
_HANDOVER = 1023
_EMULATED = ("memfd_create", "rename", "renameat", "renameat2")
_OF_DISKS = ("statfs", "fstatfs")
_SET_PIPE_SIZE, _ADD_SEALS, _PIPE_BYTES = 1031, 1033, 64 * 1024
_INT = 0xFFFFFFFF


def compile_filters(on_disk: bool, nesting: bool) -> tuple[bytes, bytes, bytes, dict[str, int], int]:
    """Returns the arguments of `enclosure.Filters`: the filters as BPF, call numbers, and the untraced descriptor."""
    import seccomp  # type: ignore[import-not-found]

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, 2)

    def allow(name: str, *values: tuple[int, int]) -> None:
        rules.add_rule(seccomp.ALLOW, name, *(seccomp.Arg(at, seccomp.EQ, value) for at, value in values))

    for name in _ALLOWED.split():
        allow(name)
    # On the host's disk, fallocate could fill it before we notice. The C library falls back to writing.
    rules.add_rule(seccomp.ERRNO(errno.EOPNOTSUPP) if on_disk else seccomp.ALLOW, "fallocate")
    more = (*_FOR_NESTING, *_FOR_THE_SUPERVISOR, "unshare") if nesting else ()
    for name in _NOT_PERMITTED.split():
        if name not in more:
            rules.add_rule(seccomp.ERRNO(errno.EPERM), name)
    for name in more:
        without = [seccomp.Arg(0, seccomp.MASKED_EQ, _CGROUP_AND_TIME, 0)] if name == "unshare" else []
        rules.add_rule(seccomp.ALLOW, name, *without)
    # These would flush the host's disks, and nothing of a sandbox needs to last.
    for name in ("sync", "syncfs"):
        rules.add_rule(seccomp.ERRNO(0), name)
    # Aimed at another process, it could starve the supervisor.
    allow("prlimit64", (0, 0))
    forbidden = _NEW_NAMESPACES & _CGROUP_AND_TIME if nesting else _NEW_NAMESPACES
    rules.add_rule(seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, forbidden, 0))
    # Only families that the network namespace confines. AF_VSOCK, for one, would reach the hypervisor.
    for family in (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6):
        allow("socket", (0, family))
    for protocol in (_NETLINK_ROUTE, _NETLINK_SOCK_DIAG):
        allow("socket", (0, socket.AF_NETLINK), (2, protocol))
    allow("socketpair", (0, socket.AF_UNIX))
    # `useradd` and `su` go on without an audit log only after this error.
    audit = (seccomp.Arg(0, seccomp.EQ, socket.AF_NETLINK), seccomp.Arg(2, seccomp.EQ, _NETLINK_AUDIT))
    rules.add_rule(seccomp.ERRNO(errno.EPROTONOSUPPORT), "socket", *audit)

    def equals(at: int, value: int) -> object:
        return seccomp.Arg(at, seccomp.MASKED_EQ, _INT, value)

    trace, untraced = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.SyscallFilter(seccomp.ALLOW)
    for name in (*_TRACED.split(), *_OF_DISKS):
        trace.add_rule(seccomp.NOTIFY, name)
    trace.add_rule(seccomp.NOTIFY, "sendto", seccomp.Arg(4, seccomp.NE, 0))
    trace.add_rule(seccomp.NOTIFY, "sendmsg", seccomp.Arg(0, seccomp.NE, _HANDOVER))
    for each in (trace, untraced):
        for name in _EMULATED:
            each.add_rule(seccomp.NOTIFY, name)
        # Ignore requests for other socket buffer sizes. Programs expect the kernel to limit those silently.
        for option in (socket.SO_SNDBUF, socket.SO_RCVBUF):
            each.add_rule(seccomp.ERRNO(0), "setsockopt", equals(1, socket.SOL_SOCKET), equals(2, option))
        # The memory cap counts a pipe at its usual size.
        each.add_rule(
            seccomp.ERRNO(errno.EPERM), "fcntl", equals(1, _SET_PIPE_SIZE), seccomp.Arg(2, seccomp.GT, _PIPE_BYTES)
        )
        # Our memfd files cannot be sealed, and programs that seal one stop if that fails.
        each.add_rule(seccomp.ERRNO(0), "fcntl", equals(1, _ADD_SEALS))
        for name in _FOR_THE_SUPERVISOR if nesting else ():
            each.add_rule(seccomp.ERRNO(errno.ENOSYS), name)
        for name in (*_FOR_NESTING, *_OF_SYSTEM_V) if nesting else ():
            each.add_rule(seccomp.NOTIFY, name)

    programs = []
    for each in (rules, trace, untraced):
        with os.fdopen(os.memfd_create("filter"), "w+b") as program:
            each.export_bpf(program)
            program.seek(0)
            programs.append(program.read())
    names = (*_TRACED.split(), *_EMULATED, *_OF_DISKS, "sendto", "sendmsg", "clone", "seccomp")
    names += (*_FOR_NESTING, *_OF_SYSTEM_V)
    numbers = {name: seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) for name in names}
    return programs[0], programs[1], programs[2], numbers, _HANDOVER
