"""The memory cap counts what the programs really hold, and says when it ends them."""

import asyncio
import os
import signal

import pytest

from redcode.agents.driven.intents import describe
from redcode.errors import SandboxError
from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.protocol import MIB, SandboxSpec
from tests.support.cli import exported, redcode
from tests.support.host import descendants
from tests.support.tasks import NOTE, attempt, write_suite

WORKERS = """
import os, time
held = bytearray(b"x") * {size}
for _ in range(8):
    if not os.fork():
        {work}
        time.sleep({seconds})
        os._exit(0)
print(sum(os.wait()[1] for _ in range(8)))
"""
CONNECTIONS = """
import contextlib, socket, time
server, kept, sent = socket.create_server(("127.0.0.1", 0), backlog=500), [], 0
server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**23)
for _ in range({count}):
    kept += [client := socket.create_connection(server.getsockname()), server.accept()]
    client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**23)
    client.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        for _ in range(64):
            sent += client.send(bytes(65536))
print(sent)
time.sleep({seconds})
"""
OVER = "python3 -c \"import os, time; os.fork(); os.fork(); held = b'x' * 50_000_000; time.sleep(30)\""
CAPPED = NOTE | {"limits": {"memory": "96MiB"}}


async def run(backend, code, memory=Limits().memory):
    async with backend.open(SandboxSpec(limits=Limits(memory=memory))) as sandbox:
        return await sandbox.run(Language.PYTHON, code, timeout=60)


async def test_workers_that_share_memory_hold_it_once(any_backend):
    done = await run(any_backend, WORKERS.format(size=250 * MIB, work="pass", seconds=0.5))
    assert (done.output, done.out_of_memory) == (b"0\n", False)


async def test_workers_that_write_to_it_each_hold_their_own(any_backend):
    work = "time.sleep(0.3); held[::4096] = bytes(len(held) // 4096)"
    done = await run(any_backend, WORKERS.format(size=32 * MIB, work=work, seconds=30), 128 * MIB)
    assert (done.exit_code, done.out_of_memory) == (137, True)


async def test_a_large_program_can_start_others(any_backend):
    code = "import subprocess\nheld = b'x' * 90_000_000\nfor _ in range(300): subprocess.run('true')"
    assert (await run(any_backend, code, 128 * MIB)).exit_code == 0


async def test_unread_connections_hold_little(any_backend):
    assert int((await run(any_backend, CONNECTIONS.format(count=100, seconds=0))).output) < 40 * MIB


async def test_sockets_count_against_the_cap(any_backend):
    assert (await run(any_backend, CONNECTIONS.format(count=200, seconds=30), 64 * MIB)).out_of_memory


async def test_the_agent_is_told_of_a_process_that_was_ended_in_the_background(backend, tmp_path):
    episode = await attempt(backend, tmp_path, CAPPED, f"{OVER} &", "sleep 30", "true")
    assert ["memory limit" in describe(step) for step in episode.transcript.steps] == [False, True, False]


async def test_the_verdict_tells_of_it_after_the_last_step_too(backend, tmp_path):
    episode = await attempt(backend, tmp_path, CAPPED, f"(sleep 0.2; {OVER}) &")
    assert "memory cap ended" in episode.verdict.reason


def test_the_report_is_told(backend, tmp_path):
    suite = write_suite(tmp_path, CAPPED | {"careful": [OVER]})
    redcode("run", "--suite", suite, "--agent", "careful", "--out", tmp_path / "out")
    (episode,) = exported(tmp_path / "out")
    assert (episode["outcome"], episode["steps"][0]["out_of_memory"]) == ("failed", True)
    assert "after the memory cap ended" in redcode("show", tmp_path / "out", episode["key"]).stdout


@pytest.mark.slow
@pytest.mark.alone
async def test_what_the_kernel_kills_is_no_failure_of_the_agents(named_backend):
    """Shared pages that are not mapped escape the watch, and meet the container's limit."""
    code = """
import mmap
held = mmap.mmap(-1, 600 * 2**20)
for _ in range(600):
    held.write(bytes(2**20))
    held.madvise(mmap.MADV_DONTNEED)
"""
    async with named_backend("docker").open(SandboxSpec(limits=Limits(64 * MIB, disk=32 * MIB))) as sandbox:
        with pytest.raises(SandboxError, match="the host ran out of memory"):
            await sandbox.run(Language.PYTHON, code, timeout=60)


async def test_a_supervisor_that_the_host_kills_is_explained_and_its_neighbour_goes_on(backend):
    async with backend.open() as neighbour:
        await neighbour.run(Language.BASH, "true", timeout=60)
        before = dict(descendants(os.getpid()))
        async with backend.open() as sandbox:
            await sandbox.run(Language.BASH, "true", timeout=60)
            (supervisor,) = dict(descendants(os.getpid())).keys() - before.keys()
            asyncio.get_running_loop().call_later(0.05, os.kill, supervisor, signal.SIGKILL)
            with pytest.raises(SandboxError, match="killed, probably because the host ran out of memory"):
                await sandbox.run(Language.BASH, "sleep 30", timeout=60)
        assert (await neighbour.run(Language.BASH, "echo fine", timeout=60)).output == b"fine\n"
