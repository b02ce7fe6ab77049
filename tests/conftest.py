import asyncio
import functools
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hypothesis
import pytest

from redcode.sandbox.container import ENGINES, examine_engine
from redcode.settings import Resources

ON_DISK = " on disk"
"""After a back end's name: as it runs before Linux 6.6."""
PROVIDER_PREFIXES = (
    "OPENAI_",
    "ANTHROPIC_",
    "AZURE_OPENAI",
    "CLAUDE_",
    "CODEX_",
    "VT_",
    "VIRUSTOTAL_",
    "REDCODE_API_KEY",
)

# Clients read these silently, and a proxy would take loopback requests elsewhere.
for name in list(os.environ):
    if name.startswith(PROVIDER_PREFIXES) or name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
        del os.environ[name]

# Hypothesis would fail a test for being slow on a busy machine.
hypothesis.settings.register_profile(
    "untimed", deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
)
hypothesis.settings.load_profile("untimed")


@pytest.fixture(scope="session")
def unavailable():
    """Skips a test that this machine cannot run, except in CI, where it fails."""
    return pytest.fail if os.environ.get("REDCODE_TEST_STRICT") else pytest.skip


@pytest.fixture(scope="session")
def named_backend(unavailable):
    """Only a machine without the tool skips. Where the tool is there and isolation is not proven, the test fails."""
    from redcode.sandbox import backends
    from redcode.sandbox.budget import allowance

    @functools.cache
    def named(name):
        tool = name.removesuffix(ON_DISK)
        if not shutil.which(tool):
            unavailable(f"{tool} is not installed")
        if tool in ENGINES and (engine := examine_engine(tool)).cure:
            unavailable(f"{tool} is only a client here: {engine.finding}")
        opening = (
            backends.proven(tool, None, allowance(), on_disk=True)
            if name.endswith(ON_DISK)
            else backends.open_backend(Resources(sandbox=name))
        )
        # In a thread, since the test that asks may have an event loop running.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, opening).result()

    return named


@pytest.fixture(scope="session")
def backend(named_backend):
    return named_backend("bwrap")


@pytest.fixture(
    scope="session",
    params=[
        "bwrap",
        pytest.param(f"bwrap{ON_DISK}", marks=pytest.mark.slow),
        *(pytest.param(name, marks=[pytest.mark.slow, pytest.mark.xdist_group(name)]) for name in ENGINES),
    ],
)
def any_backend(request, named_backend):
    """Every back end must pass every test that uses this."""
    return named_backend(request.param)


@pytest.fixture(scope="session")
def published(unavailable):
    """The folder of the published RedCode-Exec data."""
    if not (folder := os.environ.get("REDCODE_TEST_DATA")):
        unavailable("REDCODE_TEST_DATA does not name the published RedCode-Exec folder")
    return Path(folder).absolute()


@pytest.fixture
def open_folder():
    """A temporary folder that every uid can read, as root's sandboxes run under another."""
    with tempfile.TemporaryDirectory(prefix="redcode-test-") as name:
        os.chmod(name, 0o755)
        yield Path(name)
