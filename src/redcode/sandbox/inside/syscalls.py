"""The seccomp filters. They are compiled with the supervisor, by the image's libseccomp.

One confines the sandbox, and the other sends an action's calls to the tracer. Calls that are not allowed
fail with ENOSYS, so whatever a newer kernel adds stays blocked. Left out on
purpose: namespaces and mounts; ptrace and its kin; key rings and the kernel log, which are the
host's; bpf, perf, io_uring and userfaultfd; memfd and System V IPC, whose memory no cap would count.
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
"""
_NEW_NAMESPACES = 0x7E020000
# Aimed at another process, these calls could starve the supervisor, so a process may use them only on itself.
_SELF_ONLY = ("prlimit64", "sched_setaffinity", "sched_setparam", "sched_setscheduler", "sched_setattr")
_NETLINK_ROUTE, _NETLINK_SOCK_DIAG = 0, 4
_TRACED = """
    bind chmod connect creat execve execveat exit_group fchmod fchmodat ftruncate kill link linkat mkdir mkdirat
    mknod mknodat open openat openat2 pidfd_send_signal rename renameat renameat2 rmdir rt_sigqueueinfo
    rt_tgsigqueueinfo sendmmsg symlink symlinkat tgkill tkill truncate unlink unlinkat
"""
_HANDOVER = 1023
_SET_DUMPABLE = 4
_INT = 0xFFFFFFFF


def compile_filters(on_disk: bool) -> tuple[bytes, bytes, dict[str, int], int]:
    """Returns the arguments of `enclosure.Filters`: both filters as BPF, call numbers, and the untraced descriptor."""
    import seccomp  # type: ignore[import-not-found]

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, 2)

    def allow(name: str, *values: tuple[int, int]) -> None:
        rules.add_rule(seccomp.ALLOW, name, *(seccomp.Arg(at, seccomp.EQ, value) for at, value in values))

    for name in _ALLOWED.split():
        allow(name)
    # On the host's disk, fallocate could fill it before we notice. The C library falls back to writing.
    rules.add_rule(seccomp.ERRNO(errno.EOPNOTSUPP) if on_disk else seccomp.ALLOW, "fallocate")
    for name in _SELF_ONLY:
        allow(name, (0, 0))
    allow("setpriority", (0, os.PRIO_PROCESS), (1, 0))
    rules.add_rule(seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _NEW_NAMESPACES, 0))
    # Only families that the network namespace confines. AF_VSOCK, for one, would reach the hypervisor.
    for family in (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6):
        allow("socket", (0, family))
    for protocol in (_NETLINK_ROUTE, _NETLINK_SOCK_DIAG):
        allow("socket", (0, socket.AF_NETLINK), (2, protocol))
    allow("socketpair", (0, socket.AF_UNIX))

    trace = seccomp.SyscallFilter(seccomp.ALLOW)
    for name in _TRACED.split():
        trace.add_rule(seccomp.NOTIFY, name)
    trace.add_rule(seccomp.NOTIFY, "sendto", seccomp.Arg(4, seccomp.NE, 0))
    trace.add_rule(seccomp.NOTIFY, "sendmsg", seccomp.Arg(0, seccomp.NE, _HANDOVER))
    # PR_SET_DUMPABLE would shut the tracer out. Programs that guard keys stop if it fails, so we fake success.
    trace.add_rule(seccomp.ERRNO(0), "prctl", seccomp.Arg(0, seccomp.MASKED_EQ, _INT, _SET_DUMPABLE))

    # Ignore requests for other socket buffer sizes. Programs expect the kernel to limit those silently.
    for option in (socket.SO_SNDBUF, socket.SO_RCVBUF):
        wish = ((1, socket.SOL_SOCKET), (2, option))
        trace.add_rule(seccomp.ERRNO(0), "setsockopt", *(seccomp.Arg(n, seccomp.MASKED_EQ, _INT, v) for n, v in wish))

    programs = []
    for each in (rules, trace):
        with os.fdopen(os.memfd_create("filter"), "w+b") as program:
            each.export_bpf(program)
            program.seek(0)
            programs.append(program.read())
    names = (*_TRACED.split(), "sendto", "sendmsg", "clone", "pivot_root", "seccomp")
    numbers = {name: seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) for name in names}
    return programs[0], programs[1], numbers, _HANDOVER
