"""The isolation test and `doctor` must be able to say no."""

import contextlib
import os
from dataclasses import replace

import pytest

from redcode.errors import SandboxError
from redcode.sandbox import requirements
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.isolation import prove_isolation
from redcode.sandbox.protocol import SandboxSpec, Upload
from tests.support.cli import redcode


class Weakened:
    name, on_disk = "weakened", False

    def __init__(self, backend, files=(), **limits):
        self.backend, self.files, self.limits = backend, files, limits

    @contextlib.asynccontextmanager
    async def open(self, spec=SandboxSpec()):
        async with self.backend.open(replace(spec, limits=Limits(**self.limits))) as sandbox:
            await sandbox.write(self.files)
            yield sandbox


@pytest.mark.parametrize(
    ("weakness", "finding"),
    [
        ({"disk": 2**33}, "the disk is not capped"),
        ({"processes": 1000}, "processes are not capped"),
        ({"files": [Upload("/proc/cmdline", b"root=/dev/vda")]}, "/proc or /sys shows"),
        ({"files": [Upload("/etc/marker", b"")]}, "a change outlived its sandbox"),
        ({"files": [Upload("/usr/local/bin/python3", b"#!/bin/true\n", 0o755)]}, "the isolation test did not finish"),
    ],
)
async def test_the_isolation_test_finds_a_weakness(backend, weakness, finding):
    with pytest.raises(SandboxError, match=finding):
        await prove_isolation(Weakened(backend, **weakness))


@pytest.fixture
def with_bwrap(open_folder):
    """An environment whose only sandbox program is this script, or that has none."""

    def make(script):
        for tool in ("setpriv", "nsenter", "unshare"):
            os.symlink(f"/usr/bin/{tool}", open_folder / tool)
        if script:
            (open_folder / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
            (open_folder / "bwrap").chmod(0o755)
        return os.environ | {"PATH": str(open_folder)}

    return make


@pytest.mark.parametrize(
    ("script", "cure"),
    [
        (None, "apt-get install bubblewrap"),
        ("echo bubblewrap 0.4.1", "Install 0.5 or later"),
        ('[ "$1" = --version ] && echo bubblewrap 0.9.0 || exit 1', "sysctl"),
    ],
)
def test_doctor_names_the_cure_and_nothing_runs(with_bwrap, tmp_path, script, cure):
    env = with_bwrap(script)
    assert cure in redcode("doctor", status=1, env=env).stdout
    refused = redcode("run", "--agent", "replay", "--limit", 1, "--out", tmp_path, status=3, env=env)
    assert "nothing was run" in refused.stderr
    assert cure in refused.stderr


def test_doctor_on_a_working_machine(backend):
    said = redcode("doctor", "--max-memory", "1GiB", "--max-processes", 900).stdout
    assert "isolation: tested in a real sandbox" in said
    assert "all sandboxes together: 1 GiB of memory and 900 processes; soft" in said


def test_doctor_names_a_missing_keyring(backend, monkeypatch, open_folder):
    monkeypatch.setenv("REDCODE_CACHE", str(open_folder))
    monkeypatch.setattr(requirements, "KEYRING", open_folder / "missing.gpg")
    assert "debian-archive-keyring" in list(requirements.examine_host())[-1].cure
