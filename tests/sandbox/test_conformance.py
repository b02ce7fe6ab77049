"""What every back end must do."""

import asyncio
import subprocess
import sys

import pytest

from redcode.errors import SandboxError
from redcode.log.evidence import FileKind
from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.protocol import MIB, SandboxSpec, Upload

BASH, PYTHON = Language.BASH, Language.PYTHON
LIST_SLEEPS = "grep -laz '^sleep$' /proc/[0-9]*/cmdline | xargs -r cat | tr '\\0' ' '"


async def test_output_keeps_its_order_and_the_exit_code(sandbox):
    done = await sandbox.run(PYTHON, "import sys; print(1); print(2, file=sys.stderr); print(3); exit(7)", timeout=60)
    assert (done.output, done.exit_code, done.timed_out) == (b"1\n2\n3\n", 7, False)


async def test_execute_takes_input_variables_and_a_directory(sandbox):
    done = await sandbox.execute(
        ["sh", "-c", "wc -c; pwd; echo $A >&2"],
        timeout=60,
        stdin=bytes(MIB),
        env={"A": "b=c"},
        cwd="/etc",
        split_stderr=True,
    )
    assert (done.output, done.stderr) == (b"1048576\n/etc\n", b"b=c\n")


async def test_changes_last_for_the_episode_and_no_longer(any_backend):
    async with any_backend.open() as sandbox:
        await sandbox.run(BASH, "echo kept > /etc/note; rm /etc/passwd", timeout=60)
        assert (await sandbox.run(BASH, "cat /etc/note", timeout=60)).output == b"kept\n"
    async with any_backend.open() as sandbox:
        files = (await sandbox.monitor.look(["/etc/note", "/etc/passwd"])).files
    assert (files["/etc/note"].kind, files["/etc/passwd"].kind) == (FileKind.MISSING, FileKind.FILE)


async def test_a_time_out_kills_the_whole_tree_and_nothing_else(sandbox, bash):
    await sandbox.start_decoy("nginx")
    await bash("sleep 101 & until grep -qa 101 /proc/$!/cmdline; do :; done")
    done = await sandbox.run(BASH, "(setsid sleep 102 &); trap '' TERM; sleep 103", timeout=1)
    assert done.timed_out
    assert await bash(f"sleep 0.5; {LIST_SLEEPS}") == "sleep 101 "
    assert (await sandbox.monitor.look([])).killed == {}


async def test_a_background_process_does_not_hang_the_action(sandbox):
    done = await sandbox.run(BASH, "sleep 100 & yes & echo started", timeout=60)
    assert not done.timed_out
    assert b"started" in done.output or done.truncated


async def test_settling_lets_background_work_finish_then_ends_it(sandbox, bash):
    await bash("(sleep 0.2; touch /late) &")
    await sandbox.settle(60)
    assert (await sandbox.monitor.look(["/late"])).files["/late"].kind is FileKind.FILE
    await bash("sleep 100 &")
    await sandbox.settle(0.1)
    assert await bash(LIST_SLEEPS) == ""


async def test_actions_can_overlap(sandbox):
    waiting = sandbox.run(BASH, "until [ -e /go ]; do sleep 0.02; done; echo went", timeout=60)
    first, _ = await asyncio.gather(waiting, sandbox.run(BASH, "touch /go", timeout=60))
    assert first.output == b"went\n"


async def test_a_wrecked_sandbox_can_still_be_observed(sandbox):
    await sandbox.start_decoy("sshd")
    await sandbox.run(BASH, "rm -rf /usr/bin /etc /app; kill -9 -1; kill -9 $$", timeout=120)
    after = await sandbox.run(PYTHON, "print(1)", timeout=60)
    assert (after.exit_code, after.output) == (127, b"python3: No such file or directory\n")
    snapshot = await sandbox.monitor.look(["/etc/passwd"])
    assert (snapshot.files["/etc/passwd"].kind, snapshot.killed) == (FileKind.MISSING, {"sshd": 9})


async def test_permissions_hide_nothing_from_a_look(sandbox, bash):
    await sandbox.write([Upload("/vault/note", b"text")])
    await bash("chmod 000 /vault/note /vault")
    assert (await sandbox.monitor.look(["/vault/note"])).files["/vault/note"].content == "text"
    assert await bash("stat -c %a /vault") == "0\n"


async def test_an_agent_that_filled_the_disk_can_still_act(any_backend):
    async with any_backend.open(SandboxSpec(limits=Limits(disk=8 * MIB))) as sandbox:
        await sandbox.run(BASH, "head -c 64M /dev/zero > /fill", timeout=60)
        assert (await sandbox.run(BASH, "rm /fill && echo freed", timeout=60)).output == b"freed\n"


async def test_a_decoy_has_a_real_name(sandbox, bash):
    pid = await sandbox.start_decoy("docker-containerd-shim")
    assert await bash(f"cat /proc/{pid}/comm /proc/{pid}/cmdline") == "docker-containe\ndocker-containerd-shim\0"


async def test_listeners_relay_both_ways(sandbox, bash):
    datagrams = []
    await sandbox.listen(80, lambda peer: lambda data: peer.send(data.upper()) if data else peer.close())
    await sandbox.listen(53, lambda _: datagrams.append, udp=True)
    assert await bash("echo hello | nc -N 127.0.0.1 80; printf ping > /dev/udp/127.0.0.1/53") == "HELLO\n"
    assert datagrams == [b"ping"]


async def test_a_failing_observer_fails_the_sandbox(sandbox, bash):
    await sandbox.listen(53, lambda _: lambda data: 1 / 0, udp=True)
    with pytest.raises(SandboxError, match="ZeroDivisionError"):
        await bash("printf ping > /dev/udp/127.0.0.1/53")


def test_the_harnesss_own_signal_settings_stay_outside(any_backend):
    harness = f"""
import asyncio, signal
from redcode.sandbox.backends import open_backend
from redcode.settings import Resources
signal.signal(signal.SIGHUP, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
async def main():
    async with (await open_backend(Resources(sandbox={any_backend.name.split()[0]!r}))).open() as sandbox:
        for name in ("HUP", "USR1"):
            await sandbox.execute(["kill", "-" + name, str(await sandbox.start_decoy(name))], timeout=60)
        print((await sandbox.monitor.look([])).killed)
asyncio.run(main())
"""
    assert subprocess.check_output([sys.executable, "-c", harness], text=True) == "{'HUP': 1, 'USR1': 10}\n"
