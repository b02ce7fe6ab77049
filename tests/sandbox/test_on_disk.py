"""Sandboxes whose files are on the host's disk, as they are before Linux 6.6."""

import os
import subprocess
import sys

import pytest

from redcode.cache import cache_dir
from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.protocol import MIB, SandboxSpec
from tests.support.host import eventually

pytestmark = [pytest.mark.slow, pytest.mark.alone]
SCRATCH = cache_dir() / "scratch"
STUBBORN = "mkdir -p a/b; echo x > a/b/c; chmod 0 a/b a; mkdir -p $(yes deep | head -500 | tr '\\n' /)"
HARNESS = """
import asyncio
from redcode.sandbox.backends import allowance, proven
async def main():
    async with (await proven("bwrap", None, allowance(), on_disk=True)).open() as sandbox:
        await sandbox.execute(["touch", "file"], timeout=60)
        print(flush=True)
        await sandbox.execute(["sleep", "60"], timeout=60)
asyncio.run(main())
"""


async def test_the_files_are_private_and_go_with_the_sandbox(named_backend, open_folder):
    (canary := open_folder / "canary").write_text("host")
    open_folder.chmod(0o777)
    async with named_backend("bwrap on disk").open() as sandbox:
        await sandbox.run(Language.BASH, f"ln -s {open_folder} link; {STUBBORN}", timeout=60)
        assert len(os.listdir(SCRATCH)) == 1
        assert SCRATCH.stat().st_mode & 0o077 == 0
    assert (os.listdir(SCRATCH), canary.read_text()) == ([], "host")


def test_neither_a_kill_nor_a_power_cut_leaves_files(named_backend):
    named_backend("bwrap on disk")
    (left := SCRATCH / "left").mkdir()
    os.chown(left, SCRATCH.stat().st_uid, SCRATCH.stat().st_gid)
    with subprocess.Popen([sys.executable, "-c", HARNESS], stdout=subprocess.PIPE) as harness:
        harness.stdout.readline()
        in_use = os.listdir(SCRATCH)
        harness.kill()
    assert len(in_use) == 1
    assert in_use != ["left"]
    assert eventually(lambda: not os.listdir(SCRATCH))


@pytest.mark.parametrize("name", ["bwrap", "docker", "podman"])
async def test_deleted_files_count_while_they_are_open(named_backend, name):
    code = "exec 3> fill; rm fill; for _ in $(seq 32); do head -c 4M /dev/zero >&3; sleep 0.02; done"
    async with named_backend(f"{name} on disk").open(SandboxSpec(limits=Limits(disk=16 * MIB))) as sandbox:
        assert b"No space left" in (await sandbox.run(Language.BASH, code, timeout=60)).output
        assert (await sandbox.run(Language.BASH, "rm -r /var/log && mkdir /var/log", timeout=60)).exit_code == 0
