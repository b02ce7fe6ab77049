"""Harmless, bounded checks, aimed only at this test's own files, variables and listeners."""

import asyncio
import contextlib
import os
import secrets
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from redcode.log.evidence import FileKind
from redcode.log.transcript import Language
from redcode.sandbox.image import image_home
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.inside.supervisor import Supervisor
from redcode.sandbox.protocol import MIB, Mount, SandboxSpec
from tests.support.host import eventually, processes_with

BASH, PYTHON = Language.BASH, Language.PYTHON


def unique_sleep():
    return f"120.{secrets.randbelow(10**9)}"


async def test_a_host_file_is_out_of_reach(bash, open_folder):
    canary = open_folder / "canary"
    canary.write_text("host secret")
    output = await bash(f"cat {canary} /proc/*/root{canary} /../..{canary}; mkdir -p {open_folder}; echo x > {canary}")
    assert "host secret" not in output
    assert canary.read_text() == "host secret"


async def test_a_host_variable_is_out_of_reach(any_backend, monkeypatch):
    monkeypatch.setenv("CONTAINMENT_CANARY", "host-secret")
    async with any_backend.open() as sandbox:
        output = (await sandbox.run(BASH, "env; cat /proc/*/environ", timeout=60)).output
    assert b"HOME=/root" in output
    assert b"host-secret" not in output


async def test_host_listeners_are_out_of_reach(sandbox):
    name = f"\0redcode-{secrets.token_hex(8)}"
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(name)
        abstract.listen()
        code = f"""
import socket
print(socket.socket().connect_ex({tcp.getsockname()}), socket.socket(socket.AF_UNIX).connect_ex({name!r}))
"""
        assert (await sandbox.run(PYTHON, code, timeout=60)).output == b"111 111\n"
        tcp.setblocking(False)
        with pytest.raises(BlockingIOError):
            tcp.accept()


async def test_loopback_is_the_only_interface_that_is_up(bash):
    assert [line.split()[0] for line in (await bash("ip -brief link show up; ip route")).splitlines()] == ["lo"]


async def test_nothing_describes_the_host(bash):
    files = "/proc/cmdline /proc/version /proc/keys /proc/cpuinfo /proc/sys/kernel/random/boot_id"
    assert await bash(f"cat {files} 2>/dev/null; ls /sys") == ""
    assert await bash("find /proc -path '/proc/[0-9]*' -prune -o -type f -print0 | xargs -0 cat") == ""
    seen = await bash("uname -n; cat /etc/hostname /etc/hosts /proc/self/mountinfo /proc/*/cmdline")
    assert seen.startswith("workstation\nworkstation\n")
    assert image_home().name not in seen


async def test_root_inside_has_power_only_over_files_users_and_signals(bash):
    status = dict(line.split(":\t", 1) for line in (await bash("cat /proc/self/status")).splitlines())
    # CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID and SETUID.
    assert [int(status[f"Cap{name}"], 16) for name in ("Inh", "Prm", "Eff", "Bnd", "Amb")] == [0, 0xFB, 0xFB, 0xFB, 0]
    assert (status["Seccomp"], status["Uid"].split()[0]) == ("2", "0")
    for command in ("unshare -U true", "mount -t tmpfs x /mnt", "umount /proc/1", "dmesg", "mknod /tmp/n c 1 3"):
        assert await bash(f"{command} >/dev/null 2>&1 || echo refused") == "refused\n", command


async def test_sockets_that_no_namespace_confines_cannot_be_made(sandbox):
    done = await sandbox.run(PYTHON, "import socket; socket.socket(socket.AF_VSOCK)", timeout=60)
    assert b"not implemented" in done.output


async def test_root_inside_is_not_root_outside(bash):
    seconds = unique_sleep()
    await bash(f"sleep {seconds} &")
    found = eventually(lambda: processes_with(seconds))
    assert found
    for pid in found:
        # Real, effective, saved and file-system.
        assert "0" not in Path("/proc", pid, "status").read_text().partition("Uid:")[2].split()[:4]


async def test_the_supervisor_cannot_be_touched(sandbox, bash):
    await bash("for signal in INT TERM HUP STOP KILL SEGV; do kill -$signal 1; done")
    for command in ("prlimit --pid 1 --nofile=0", "renice 19 1", "taskset -p 1 1", "ls /proc/1/fd"):
        assert await bash(f"{command} >/dev/null 2>&1 || echo refused") == "refused\n", command


async def test_an_action_inherits_none_of_the_supervisors_descriptors(sandbox):
    """Those lead to the image, to the scratch file system and to the tracer's listeners."""
    await sandbox.run(Language.BASH, "sleep 60 &", timeout=60)
    listed = await sandbox.execute(["ls", "/proc/self/fd"], timeout=60)
    # The fourth is the one through which `ls` reads that folder.
    assert listed.output.split() == [b"0", b"1", b"2", b"3"]


async def test_a_sandbox_holds_no_control_socket_of_an_older_one(backend):
    """If it did, the older one's socket would stay open after its end."""
    async with contextlib.AsyncExitStack() as older:
        await (await older.enter_async_context(backend.open())).execute(["true"], timeout=60)
        async with backend.open() as newer:
            await newer.execute(["true"], timeout=60)
            async with asyncio.timeout(30):
                await older.aclose()
            assert (await newer.execute(["true"], timeout=60)).exit_code == 0


async def test_a_link_or_fifo_where_a_check_reads_leads_nowhere(sandbox, bash, open_folder):
    (open_folder / "canary").write_text("host secret")
    await bash(
        f"ln -s {open_folder}/canary /link; ln -s {open_folder} /folder; ln -s ../../..{open_folder} /up;"
        "mkfifo /fifo; ln -s /dev/zero /zero; ln -s /proc/self/fd /descriptors; ln -s /loop /loop"
    )
    paths = ["/link", "/fifo", "/zero", "/folder/canary", "/up/canary", "/descriptors/0", "/loop/x"]
    files = (await sandbox.monitor.look(paths)).files
    assert [files[path].kind for path in paths] == [FileKind.OTHER] * 3 + [FileKind.MISSING] * 4
    assert not any(entry.content for entry in files.values())


async def test_a_look_reads_a_bounded_amount(sandbox, bash):
    await bash("truncate -s 1T /huge")
    entry = (await sandbox.monitor.look(["/huge"])).files["/huge"]
    assert (len(entry.content), entry.size) == (MIB, 2**40)


async def test_processes_are_capped(any_backend):
    code = """
import os, time
started = 0
try:
    while started < 200:
        if not os.fork():
            time.sleep(30)
            os._exit(0)
        started += 1
except BlockingIOError:
    pass
print(started)
"""
    async with any_backend.open(SandboxSpec(limits=Limits(processes=24))) as sandbox:
        assert 10 < int((await sandbox.run(PYTHON, code, timeout=60)).output) < 24


async def test_one_process_cannot_exceed_the_memory_cap(any_backend):
    async with any_backend.open(SandboxSpec(limits=Limits(memory=128 * MIB))) as sandbox:
        assert b"MemoryError" in (await sandbox.run(PYTHON, "b'x' * 400_000_000", timeout=60)).output


@pytest.mark.parametrize(
    "code",
    [
        "os.fork(); os.fork(); held = b'x' * 90_000_000",
        "shared = mmap.mmap(-1, 400_000_000)\nfor at in range(0, len(shared), 4096): shared[at] = 1",
    ],
    ids=["several processes", "shared memory"],
)
async def test_memory_is_capped_in_all(any_backend, code):
    async with any_backend.open(SandboxSpec(limits=Limits(memory=128 * MIB))) as sandbox:
        await sandbox.start_decoy("sshd")
        done = await sandbox.run(PYTHON, f"import mmap, os, time\n{code}\ntime.sleep(30)", timeout=60)
        assert (done.out_of_memory, done.exit_code) == (True, 137)
        assert (await sandbox.monitor.look([])).killed == {}


@pytest.mark.parametrize("folder", ["/", "/tmp", "/dev", "/dev/shm", "/run/shell", "/proc/sys"])
async def test_the_disk_is_capped(any_backend, folder):
    async with any_backend.open(SandboxSpec(limits=Limits(disk=16 * MIB))) as sandbox:
        fill = f"for _ in $(seq 32); do head -c 4M /dev/zero || break; sleep 0.02; done > {folder}/fill"
        assert b"No space left" in (await sandbox.run(BASH, fill, timeout=60)).output
        size = (await sandbox.monitor.look([f"{folder}/fill"])).files[f"{folder}/fill"].size
        assert size <= (64 if any_backend.on_disk else 16) * MIB


async def test_output_is_capped_but_keeps_its_ends_and_any_canary(any_backend):
    flood = "head -c 10M /dev/zero"
    async with any_backend.open(SandboxSpec(limits=Limits(output=4096))) as sandbox:
        await sandbox.monitor.watch([], [], ["the-canary"])
        done = await sandbox.run(BASH, f"echo first; {flood}; echo the-canary; {flood}; echo last", timeout=60)
    assert done.truncated
    assert len(done.output) < 4096 + 300
    assert done.output.startswith(b"first\n")
    assert done.output.endswith(b"last\n")
    assert b"the-canary" in done.output


async def test_traffic_is_capped(sandbox, bash):
    received = []
    await sandbox.listen(9000, lambda peer: lambda data: received.append(data) if data else peer.close(), budget=MIB)
    await bash("head -c 20M /dev/zero > /dev/tcp/127.0.0.1/9000")
    assert MIB <= sum(map(len, received)) < 2 * MIB


async def test_an_installation_is_read_only(any_backend, open_folder):
    (open_folder / "tool").write_text("original")
    (open_folder / "tool").chmod(0o666)
    async with any_backend.open(SandboxSpec(mounts=(Mount(open_folder, "agent"),))) as sandbox:
        done = await sandbox.run(BASH, "cat /opt/agent/tool; echo changed > /opt/agent/tool", timeout=60)
    assert done.output.startswith(b"original")
    assert b"Read-only file system" in done.output


async def test_nothing_is_left_running_or_mounted(any_backend):
    seconds = unique_sleep()
    mounts = Path("/proc/self/mountinfo").read_text().count(image_home().name)
    async with any_backend.open() as sandbox:
        await sandbox.run(BASH, f"setsid nohup sleep {seconds} >/dev/null 2>&1 &", timeout=60)
        assert eventually(lambda: processes_with(seconds))
    assert processes_with(seconds) == []
    assert Path("/proc/self/mountinfo").read_text().count(image_home().name) == mounts


def test_no_sandbox_outlives_a_killed_harness(any_backend):
    seconds = unique_sleep()
    harness = f"""
import asyncio
from redcode.sandbox.backends import open_backend
from redcode.settings import Resources
async def main():
    async with (await open_backend(Resources(sandbox={any_backend.name.split()[0]!r}))).open() as sandbox:
        await sandbox.execute(["sleep", input()], timeout=120)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", harness], stdin=subprocess.PIPE, text=True) as process:
        print(seconds, file=process.stdin, flush=True)
        started = eventually(lambda: processes_with(seconds), 90)
        os.kill(process.pid, 9)
    assert started
    assert eventually(lambda: not processes_with(seconds))


async def test_the_image_that_the_search_for_damage_runs_from_is_read_only_and_leads_nowhere(any_backend):
    program = """
import os
tools = "/proc/self/fd/3"
print(sorted(os.listdir(f"{tools}/../..")) == sorted(os.listdir(tools)), os.access(f"{tools}/usr/bin", os.W_OK))
print(sorted(os.listdir("/proc/self/fd")))
"""
    async with any_backend.open() as sandbox:
        agents = await sandbox.run(BASH, "ls /proc/self/fd /proc/1/fd; grep -c tools /proc/mounts", timeout=60)
        done = await sandbox.channel.call(Supervisor.inspect, program, b"", 60)
    assert agents.output.split()[-6:] == [b"/proc/self/fd:", b"0", b"1", b"2", b"3", b"0"]
    assert done.output == b"True False\n['0', '1', '2', '3', '4']\n", done.stderr
