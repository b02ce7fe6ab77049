"""The image cache, with a stand-in for mmdebstrap that makes a tiny tree."""

import io
import os
import subprocess
import sys

import pytest

from redcode.errors import SandboxError
from redcode.sandbox.image import ensure_image, find_image, image_home
from redcode.sandbox.layers import entry, read_archive, write_archive

BOOTSTRAP = """#!/bin/sh
echo built >> "$0.log"
[ -e "$0.fail" ] && { echo "E: no mirror" >&2; exit 1; }
sleep 0.5
cd "$(dirname "$0")" && mkdir -p tree && cd tree
mkdir -p usr/bin usr/lib/python3.11 usr/lib/python3/dist-packages var/lib/dpkg var/tmp tmp etc/apt
for name in usr/bin/python3.11 usr/bin/bash usr/bin/cat usr/bin/rm var/lib/dpkg/status; do echo x > $name; done
echo the-host > etc/hostname
tar -c --owner 0 --group 0 .
"""


@pytest.fixture(autouse=True)
def builds(tmp_path, monkeypatch):
    (tmp_path / "mmdebstrap").write_text(BOOTSTRAP)
    (tmp_path / "mmdebstrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("REDCODE_CACHE", str(tmp_path / "cache"))
    return lambda: (tmp_path / "mmdebstrap.log").read_text().count("built")


def test_it_is_built_once_and_holds_nothing_of_the_host(builds):
    assert find_image() is None
    assert ensure_image() == ensure_image()
    assert builds() == 1
    assert (find_image().root / "etc/hostname").read_text() == "workstation\n"


def test_two_first_runs_build_it_once(builds):
    command = [sys.executable, "-c", "from redcode.sandbox.image import ensure_image; ensure_image()"]
    assert [process.wait() for process in [subprocess.Popen(command), subprocess.Popen(command)]] == [0, 0]
    assert builds() == 1


def test_a_failed_or_half_built_image_is_never_used(tmp_path):
    (tmp_path / "mmdebstrap.fail").touch()
    with pytest.raises(SandboxError, match="no mirror"):
        ensure_image()
    (image_home().with_suffix(".draft") / "new/root/leftover").mkdir(parents=True)
    assert find_image() is None
    (tmp_path / "mmdebstrap.fail").unlink()
    assert not (ensure_image().root / "leftover").exists()


@pytest.mark.parametrize("name", ["root/usr/bin/rm", "root/usr/bin/bash", "fingerprint"])
def test_a_damaged_image_is_named_and_can_be_rebuilt(name):
    ensure_image()
    (image_home() / name).unlink()
    with pytest.raises(SandboxError, match=r"is damaged.*--rebuild"):
        ensure_image()
    assert ensure_image(rebuild=True) == find_image()


def test_a_folder_is_packed_once_whether_it_comes_after_its_files_or_never():
    members = [entry("late/file", b""), entry("late", mode=0o700), entry("never/file", b"")]
    write_archive(members, packed := io.BytesIO(), shift=5)
    packed.seek(0)
    folders = [(info.name, info.mode, info.uid) for info, _ in read_archive(packed) if info.isdir()]
    assert sorted(folders) == [("", 0o755, 5), ("late", 0o700, 5), ("never", 0o755, 5)]
