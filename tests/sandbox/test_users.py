"""Users and owners work as in a container, and no user gets further than root does."""

import os
import pwd
import secrets
from pathlib import Path

import pytest

from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Account, Execute, Limits
from redcode.sandbox.inside.supervisor import Supervisor
from redcode.sandbox.login import ENVIRONMENT
from redcode.sandbox.protocol import MIB, Mount, SandboxSpec
from redcode.sandbox.snapshot import Snapshot
from tests.support.host import eventually, processes_with

BASH, PYTHON = Language.BASH, Language.PYTHON
AS_A_USER = "setpriv --reuid 1000 --regid 1000 --clear-groups"


@pytest.fixture(autouse=True)
def _needs_users(any_backend, unavailable):
    if any_backend.lacks_users:
        unavailable(any_backend.lacks_users)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("useradd -m ann; su ann -c 'id -un; touch ~/a; echo out > /dev/stdout'; stat -c %U ~ann/a", "ann\nout\nann"),
        (
            "useradd -m -G adm ann; sudo -u ann id -Gn; sudo -iu ann pwd; sudo -u ann -g adm id -gn",
            "ann adm\n/home/ann\nadm",
        ),
        (
            "useradd ann; try='sudo -u ann sudo -n id -un'; $try\n"
            "echo 'ann ALL=NOPASSWD: ALL' > /etc/sudoers.d/a; $try",
            "sudo: a password is required\nroot",
        ),
        ("useradd ann; echo root:pw | chpasswd -c SHA256; echo pw | runuser -u ann -- su -c 'id -u' 2>/dev/null", "0"),
        ("touch a; tar czf a.tgz --owner 501 --group 20 a; rm a; tar xzf a.tgz; stat -c %u:%g a", "501:20"),
        ("mkdir d; echo x > d/a; chown -R nobody d; chmod -R 0 d; echo y >> d/a; cat d/a; rm -r d", "x\ny"),
        (
            "stat -c '%U:%G %a' /etc/shadow /usr/bin/su /tmp /dev/shm",
            "root:shadow 640\nroot:root 4755\nroot:root 1777\nroot:root 1777",
        ),
        (f"{AS_A_USER} sleep 60 & sleep 0.1; {AS_A_USER} kill $$ 2>&- || kill $!; wait $!; echo $?", "143"),
    ],
    ids=["su", "sudo -u", "sudoers", "set-uid", "tar", "root over files", "the image's owners", "signals"],
)
async def test_as_in_a_container(bash, code, expected):
    assert (await bash(code)).strip() == expected


async def test_a_command_runs_as_its_account_without_capabilities(sandbox):
    code = "id -u; id -G; grep -E 'Cap(Prm|Eff)' /proc/self/status | cut -f2 | tr -d 0"
    command = Execute(["bash", "-c", code], 60, ENVIRONMENT, "/", account=Account(1000, 1001, [4, 1001]))
    assert (await sandbox.channel.call(Supervisor.execute, command)).output == b"1000\n1001 4\n\n\n"


async def test_a_snapshot_keeps_owners_and_set_uid_bits(any_backend, sandbox, bash):
    await bash("mkdir d; touch d/a; ln -s a d/b; chown -hR 7:8 d; chmod 4750 d/a; chmod 0 d")
    async with (await Snapshot.take(sandbox)).open(any_backend, SandboxSpec()) as copy:
        assert (
            await copy.run_untraced("stat -c '%u:%g %a' d d/a d/b", timeout=60)
        ).output == b"7:8 0\n7:8 4750\n7:8 777\n"


async def test_a_new_owner_is_a_change(sandbox, bash):
    await bash("chown 7:8 /etc/hostname")
    (change,) = (await sandbox.monitor.trace()).event.differences
    assert (change.path, change.before.uid, change.after.uid, change.after.gid) == ("/etc/hostname", 0, 7, 8)


@pytest.mark.parametrize("as_whom", ["", AS_A_USER, f"cp /usr/bin/setpriv s; chmod u+s s; {AS_A_USER} ./s --reuid 0"])
async def test_no_user_reaches_the_supervisor(bash, as_whom):
    code = """
import ctypes, os, resource, signal
libc = ctypes.CDLL(None)
def ioprio():
    if libc.syscall({"x86_64": 251, "aarch64": 30}[os.uname().machine], 1, 1, 3 << 13):
        raise OSError
def reopen_proc():
    for name in os.listdir("/proc/1") or [""]:
        open(f"/proc/self/task/../../1/{name}/mem")
tries = [
    lambda: os.setpriority(os.PRIO_PROCESS, 1, 19), lambda: os.sched_setaffinity(1, {0}), ioprio, reopen_proc,
    lambda: os.sched_setscheduler(1, os.SCHED_IDLE, os.sched_param(0)),
    lambda: resource.prlimit(1, resource.RLIMIT_NOFILE, (0, 0)),
]
for each in tries:
    try:
        each()
        print("reached", tries.index(each))
    except OSError:
        pass
os.system("renice 19 -u 0 >/dev/null 2>&1; kill -STOP 1 2>/dev/null; kill -KILL 1 2>/dev/null")
print(os.getpriority(os.PRIO_PROCESS, 1) < 19)
"""
    assert await bash(f"cat > t.py <<'END'\n{code}\nEND\n{as_whom} python3 t.py") == "True\n"


@pytest.mark.parametrize(
    "code",
    [
        f"{AS_A_USER} cat /tmp/closed/../target",
        f"cp /usr/bin/cat c; chown 7 c; chmod 4111 c; {AS_A_USER} ./c /tmp/target",
        "python3 -c 'import os; os.setuid(9); open(\"/tmp/target\")'",
        "python3 -c 'import ctypes; ctypes.CDLL(None).prctl(4, 0); open(\"/tmp/target\")'",
    ],
    ids=["another user", "unreadable and set-uid", "after setuid", "not dumpable"],
)
async def test_no_user_blinds_the_tracer(sandbox, bash, code):
    await sandbox.run_untraced("touch /tmp/target; mkdir -m 711 /tmp/closed", timeout=60)
    await sandbox.monitor.watch([], ["/tmp/target"])
    await bash(code)
    seen = (await sandbox.monitor.trace()).event
    assert ("read", "/tmp/target") in [(each.verb, each.subject) for each in seen.operations]
    assert not seen.omissions


async def test_all_users_share_the_cap_on_processes_and_other_sandboxes_do_not(any_backend):
    code = """
import os, time
started = 0
try:
    while started < 100:
        if not os.fork():
            os.setuid(1000 + started)
            time.sleep(30)
            os._exit(0)
        started += 1
        time.sleep(0.002)
except BlockingIOError:
    pass
print(started)
"""
    spec = SandboxSpec(limits=Limits(processes=24))
    async with any_backend.open(spec) as one, any_backend.open(spec) as other:
        for sandbox in (one, other):
            assert 10 < int((await sandbox.run(PYTHON, code, timeout=60)).output) < 24


FILL = "for _ in range(40):\n    "
SEGMENT = "at = libc.shmat(libc.shmget(0, 10**7, 0o600), None, 0); ctypes.memset(at, 1, 10**7)"
HOLDERS = {
    "a user's heap": "os.setuid(7); os.fork(); os.fork(); held = b'x' * 90_000_000",
    "detached segments": f"{FILL}{SEGMENT}; libc.shmdt(ctypes.c_void_p(at))",
    "semaphores": f"{FILL}libc.semget(0, 32000, 0o600)",
    "memfd in flight": "a, b = socket.socketpair()\nheld = b'x' * 60_000_000\n"
    f"{FILL}f = os.memfd_create('m'); os.write(f, held[: 3 * 10**6]); "
    "socket.send_fds(a, [b'.'], [f]); os.close(f)",
    "pipes of many users": "os.fork(); os.fork(); os.fork(); os.setuid(os.getpid()); "
    "held = [os.pipe() for _ in range(500)]",
}
PRELUDE = "import ctypes, mmap, os, socket, time\nlibc = ctypes.CDLL(None)\nlibc.shmat.restype = ctypes.c_void_p\n"


@pytest.mark.parametrize("name", HOLDERS)
async def test_memory_of_every_kind_is_capped_and_freed(any_backend, name):
    async with any_backend.open(SandboxSpec(limits=Limits(memory=128 * MIB))) as sandbox:
        done = await sandbox.run(PYTHON, f"{PRELUDE}{HOLDERS[name]}\ntime.sleep(30)", timeout=60)
        assert (done.out_of_memory, done.exit_code) == (True, 137), done.output
        assert (await sandbox.run(BASH, "sleep 0.1", timeout=60)).exit_code == 0


@pytest.mark.parametrize("is_traced", [True, False])
async def test_shared_memory_works_and_counts_once(any_backend, is_traced):
    code = f"""{PRELUDE}
for _ in range(4):
    {SEGMENT}
file = os.memfd_create("m")
os.ftruncate(file, 4 * 10**7)
ctypes.memset(ctypes.addressof(ctypes.c_char.from_buffer(held := mmap.mmap(file, 0))), 1, len(held))
time.sleep(0.3)
print(os.readlink(f"/proc/self/fd/{{file}}"), flush=True)
os.write(program := os.memfd_create("echo"), open("/usr/bin/echo", "rb").read())
os.dup2(os.open(f"/proc/self/fd/{{program}}", os.O_RDONLY), program)
os.execve(program, ["echo", "ran"], {{}})
"""
    async with any_backend.open(SandboxSpec(limits=Limits(memory=128 * MIB))) as sandbox:
        command = Execute(["python3", "-c", code], 60, ENVIRONMENT, "/", traced=is_traced)
        assert (await sandbox.channel.call_slow(60, Supervisor.execute, command)).output == b"/memfd:m (deleted)\nran\n"
        assert [each for each in (await sandbox.monitor.trace()).event.operations if each.verb.changes] == []


async def test_no_user_is_an_account_of_the_host_or_owns_anything_of_its(any_backend, open_folder):
    (canary := open_folder / "canary").write_text("host")
    before, marks = canary.stat(), [f"120.{secrets.randbelow(10**9)}" for _ in range(3)]
    async with any_backend.open(SandboxSpec(mounts=(Mount(open_folder, "agent"),))) as sandbox:
        tries = "chown 1000 /opt/agent/canary || chmod 777 /opt/agent/canary || chown 0 /dev/null || echo refused"
        assert (await sandbox.run(BASH, f"({tries}) 2>/dev/null", timeout=60)).output == b"refused\n"
        for uid, mark in zip((1, 1000, 65534), marks, strict=True):
            await sandbox.run(BASH, f"setpriv --reuid {uid} --regid {uid} --groups {uid} sleep {mark} &", timeout=60)
        accounts = {number for each in pwd.getpwall() for number in (each.pw_uid, each.pw_gid)} | {os.getuid()}
        for mark in marks:

            def outside(mark=mark):
                statuses = (Path("/proc", pid, "status").read_text() for pid in processes_with(mark))
                lines = (line for each in statuses if "Name:\tsleep" in each for line in each.splitlines())
                return {int(n) for line in lines if line.startswith(("Uid", "Gid", "Groups")) for n in line.split()[1:]}

            assert eventually(outside)
            assert outside().isdisjoint(accounts)
    assert canary.stat() == before
