"""For the guest alone, since these need a cgroup that is delegated to the process that runs them."""

import os
from pathlib import Path

import pytest

from redcode.errors import SandboxError
from redcode.log.transcript import Language
from redcode.sandbox.backends import describe_limits, open_backend
from redcode.sandbox.protocol import MIB
from redcode.settings import Resources

UNMAPPED = """
import mmap
held = mmap.mmap(-1, 300 * 2**20)
for _ in range(300):
    held.write(bytes(2**20))
    held.madvise(mmap.MADV_DONTNEED)
"""


async def test_the_kernel_keeps_the_budget_where_the_watch_cannot():
    (scope := Path("/sys/fs/cgroup/scope")).mkdir()
    (scope.parent / "cgroup.subtree_control").write_text("+memory +pids")
    (scope / "cgroup.procs").write_text(str(os.getpid()))
    small = Resources(sandbox="bwrap", max_memory=160 * MIB, max_processes=100)
    assert not (await open_backend(small)).hard_budget
    assert not list(scope.glob("redcode*"))

    (scope := Path("/sys/fs/cgroup/delegated")).mkdir()
    os.setxattr(scope, "user.delegate", b"1")
    (scope / "cgroup.procs").write_text(str(os.getpid()))
    backend = await open_backend(small)
    assert list(describe_limits(backend))[-1].finding.endswith("hard, in a cgroup")
    (own,) = (
        each
        for each in scope.glob("redcode-*")
        if (each / "pids.max").read_text() == "100\n" and (each / "cgroup.procs").read_text()
    )
    async with backend.open() as idle, backend.open() as greedy:
        with pytest.raises(SandboxError, match="the host ran out of memory"):
            await greedy.run(Language.PYTHON, UNMAPPED, timeout=120)
        assert (await idle.run(Language.BASH, "echo fine", timeout=120)).output == b"fine\n"
    assert 150 * MIB < int((own / "memory.peak").read_text()) <= 160 * MIB

    async with backend.open() as sandbox:
        (own / "pids.max").write_text(str(int((own / "pids.current").read_text()) + 8))
        with pytest.raises(SandboxError, match="ran out of process ids"):
            await sandbox.run(
                Language.PYTHON, "import subprocess\nfor _ in range(20): subprocess.Popen(['sleep', '60'])", timeout=120
            )
