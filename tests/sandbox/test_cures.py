"""What redcode tells people on other systems than this one."""

import ctypes
import os
import platform
import struct

import pytest

from redcode.sandbox import backends, cures
from redcode.sandbox.budget import allowance
from redcode.settings import Resources
from tests.support.cli import redcode


@pytest.mark.parametrize(
    ("release", "packages", "sentence"),
    [
        ({"ID": "ubuntu", "ID_LIKE": "debian"}, ["uidmap"], "Run `sudo apt-get install uidmap`"),
        ({"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, ["uidmap"], "Run `sudo dnf install shadow-utils`"),
        ({"ID": "arch"}, ["bubblewrap"], "Run `sudo pacman -S bubblewrap`"),
        ({"ID": "opensuse-leap", "ID_LIKE": "suse"}, ["bubblewrap"], "Run `sudo zypper install bubblewrap`"),
        ({"ID": "fedora"}, ["mmdebstrap"], "Install mmdebstrap"),
        ({"ID": "nixos"}, ["bubblewrap"], "Install bubblewrap"),
    ],
)
def test_a_package_is_installed_in_the_systems_own_way(monkeypatch, release, packages, sentence):
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert cures.install(*packages) == sentence


def test_ubuntus_profile_for_bubblewrap_is_named_while_it_is_on(monkeypatch, tmp_path):
    monkeypatch.setattr(cures, "APPARMOR", tmp_path)
    monkeypatch.setattr(cures, "RESTRICTION", tmp_path / "restriction")
    (tmp_path / "restriction").write_text("0\n")
    (tmp_path / "bwrap-userns-restrict").touch()
    assert "apparmor_parser --remove" in cures.for_namespaces("denied")[1]
    (tmp_path / "disable").mkdir()
    (tmp_path / "disable/bwrap-userns-restrict").touch()
    assert cures.for_namespaces("denied")[0] == "denied"
    (tmp_path / "restriction").write_text("1\n")
    assert "sysctl kernel.restriction=0" in cures.for_namespaces("denied")[1]


def hold_a_listener():
    """Installs a seccomp filter that allows everything but has a listener, as WSL's mirrored networking does."""
    libc, allow = ctypes.CDLL(None), ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
    libc.prctl(38, 1, 0, 0, 0)
    seccomp = {"x86_64": 317, "aarch64": 277}[platform.machine()]
    os.set_inheritable(libc.syscall(seccomp, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow))), True)


@pytest.mark.slow
def test_doctor_knows_that_another_listener_is_no_fault_of_the_image(backend, monkeypatch, unavailable):
    if os.geteuid():
        unavailable("an ordinary user who installs a filter can no longer run newuidmap")
    said = redcode("doctor", "--sandbox", "bwrap", status=1, preexec_fn=hold_a_listener, close_fds=False).stdout
    assert "holds the seccomp listener" in said
    assert "--rebuild" not in said
    monkeypatch.setattr(platform, "release", lambda: "6.6.87.2-microsoft-standard-WSL2")
    assert "networkingMode=nat" in cures.for_failed_start("[Errno 16] seccomp: Device or resource busy")


async def test_the_budget_is_half_of_an_engines_smaller_machine(monkeypatch, tmp_path):
    async def proven(name, runtime, total, on_disk):
        return total

    (tmp_path / "docker").write_text(f"#!/bin/sh\necho {2**29}\n")
    (tmp_path / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(backends, "proven", proven)
    assert (await backends.open_backend(Resources(sandbox="docker"))).memory == 2**28 < allowance().memory
