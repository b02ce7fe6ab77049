import os
import socket
import subprocess
import sys

import pytest

from redcode.errors import SandboxError
from redcode.sandbox.backends import open_backend
from redcode.sandbox.container import ENGINES, LABEL
from redcode.sandbox.container_image import TAG
from redcode.settings import Resources
from tests.support.cli import redcode

pytestmark = [pytest.mark.slow, pytest.mark.alone]


@pytest.fixture(params=ENGINES)
def engine(request, named_backend):
    named_backend(request.param)
    return request.param


def owned_by(engine, pid):
    label = f"--filter=label={LABEL}={socket.gethostname()}/{pid}"
    return subprocess.check_output([engine, "ps", "--all", "--quiet", label], text=True).split()


async def test_a_container_is_labelled_and_removed(engine, named_backend):
    async with named_backend(engine).open() as sandbox:
        await sandbox.execute(["true"], timeout=60)
        assert len(owned_by(engine, os.getpid())) == 1
    assert owned_by(engine, os.getpid()) == []


async def test_what_a_crashed_harness_left_is_removed(engine):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as harness:
        label = f"--label={LABEL}={socket.gethostname()}/{harness.pid}"
        subprocess.run([engine, "create", "--network=none", label, TAG, "true"], check=True)
        await open_backend(Resources(sandbox=engine))
        assert len(owned_by(engine, harness.pid)) == 1
        harness.communicate(b"\n")
    await open_backend(Resources(sandbox=engine))
    assert owned_by(engine, harness.pid) == []


async def test_the_runtime_is_passed_through(engine):
    assert (await open_backend(Resources(sandbox=engine, runtime="runc"))).name == f"{engine} (runc)"
    with pytest.raises(SandboxError, match="no-such-runtime"):
        await open_backend(Resources(sandbox=engine, runtime="no-such-runtime"))


def test_auto_falls_back_to_an_engine_and_says_so(named_backend, open_folder, tmp_path):
    named_backend("docker")
    (open_folder / "bwrap").write_text("#!/bin/sh\necho bubblewrap 0.4.0\n")
    (open_folder / "bwrap").chmod(0o755)
    env = os.environ | {"PATH": f"{open_folder}:{os.environ['PATH']}"}
    done = redcode("run", "--agent", "refuse", "--limit", 1, "--out", tmp_path, env=env)
    assert "Sandbox: docker. Passed over bubblewrap" in done.stderr
