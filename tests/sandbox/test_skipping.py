"""When the tests that need a sandbox skip, and when they fail."""

import os
import subprocess
import sys

import pytest

from tests.support.tasks import ROOT

TESTS = """
import shutil
from redcode.errors import SandboxError
from redcode.sandbox import backends
from tests.conftest import named_backend, unavailable

async def leaky(backend):
    raise SandboxError("The sandbox reached the host.")

def test_without_the_tool(named_backend, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    named_backend("bwrap")

def test_with_a_leak(named_backend, monkeypatch):
    monkeypatch.setattr(backends, "prove_isolation", leaky)
    named_backend("bwrap")
"""


@pytest.mark.slow
def test_a_failed_proof_of_isolation_fails_and_only_a_missing_tool_skips(backend, tmp_path):
    (tmp_path / "test_inner.py").write_text(TESTS)
    env = {name: value for name, value in os.environ.items() if name != "REDCODE_TEST_STRICT"}
    command = [sys.executable, "-m", "pytest", "-rfs", "-c", os.devnull, "--rootdir", tmp_path, tmp_path]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "1 failed, 1 skipped" in done.stdout, done.stdout
    assert "reached the host" in done.stdout and "bwrap is not installed" in done.stdout
