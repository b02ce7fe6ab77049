"""Checks what the bubblewrap back end needs of the host, and says how to fix what is missing."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redcode.errors import SandboxError
from redcode.sandbox.bwrap import MINIMUM_VERSION
from redcode.sandbox.image import KEYRING, find_image, image_home
from redcode.sandbox.namespaces import enclosed

_MINIMUM_KERNEL = (5, 14)
"""Overlays in user namespaces came with 5.11, and process limits counted by namespace with 5.14."""
_CONTAINER = "or use a container engine with `--sandbox docker` or `--sandbox podman`"


@dataclass(frozen=True, slots=True)
class Diagnosis:
    subject: str
    finding: str
    cure: str = ""
    """How to fix it. Empty if nothing is wrong."""


def examine_host() -> Iterator[Diagnosis]:
    """Checks each requirement. It stops at a problem that would make the later checks meaningless."""
    if sys.platform != "linux":
        yield Diagnosis("system", f"{platform.system()} has no bubblewrap", f"Move to Linux, {_CONTAINER}.")
        return
    release = platform.release()
    old = _version(release) < _MINIMUM_KERNEL
    yield Diagnosis("kernel", f"Linux {release}", f"Upgrade to Linux 5.14 or later, {_CONTAINER}." if old else "")
    for tool in ("nsenter", "unshare", *(["setpriv"] if os.geteuid() == 0 else [])):
        if not shutil.which(tool):
            yield Diagnosis(tool, "not installed", "Run `apt-get install util-linux`.")
            return
    bubblewrap = _bubblewrap()
    yield bubblewrap
    if not bubblewrap.cure:
        yield _namespaces()
    yield from _image()


def _version(text: str) -> tuple[int, ...]:
    found = re.search(r"(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


def _bubblewrap() -> Diagnosis:
    if not shutil.which("bwrap"):
        return Diagnosis("bubblewrap", "not installed", f"Run `sudo apt-get install bubblewrap`, {_CONTAINER}.")
    version = subprocess.run(["bwrap", "--version"], capture_output=True, text=True).stdout.strip()
    if _version(version) < MINIMUM_VERSION:
        return Diagnosis("bubblewrap", version or "does not run", f"Install 0.5 or later, {_CONTAINER}.")
    return Diagnosis("bubblewrap", version)


def _namespaces() -> Diagnosis:
    try:
        with enclosed(["--ro-bind", "/", "/", "--proc", "/proc"]) as enclosure:
            command = [*enclosure.launcher, "unshare", "--map-root-user", "--net", "true"]
            trial = subprocess.run(command, capture_output=True, text=True)
        cause = (trial.stderr.strip() or "refused") if trial.returncode else ""
    except SandboxError as error:
        cause = str(error).removesuffix(" Run `redcode doctor`.").partition(": ")[2].rstrip(".")
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if not cause:
        return Diagnosis("user namespaces", "available")
    if restriction.exists() and restriction.read_text().strip() == "1":
        return Diagnosis(
            "user namespaces",
            "restricted by AppArmor, as on Ubuntu 24.04",
            f"Run `sudo sysctl kernel.{restriction.name}=0`, {_CONTAINER}.",
        )
    return Diagnosis(
        "user namespaces",
        cause,
        f"Allow them (sysctl user.max_user_namespaces and kernel.unprivileged_userns_clone), {_CONTAINER}.",
    )


def _image() -> Iterator[Diagnosis]:
    if os.geteuid() == 0:
        closed = [each for each in image_home().parents if each.exists() and not each.stat().st_mode & 0o001]
        if closed:
            yield Diagnosis(
                "cache",
                f"root's sandboxes run under another uid, which cannot enter {closed[-1]}",
                "Set REDCODE_CACHE to a folder that all users can enter.",
            )
    try:
        image = find_image()
    except SandboxError as error:
        finding, _, cure = str(error).rpartition(". ")
        yield Diagnosis("image", finding, cure)
        return
    if image:
        yield Diagnosis("image", f"{image.identity} in {image.root.parent}")
    elif not shutil.which("mmdebstrap"):
        yield Diagnosis("mmdebstrap", "not installed", "Run `sudo apt-get install mmdebstrap uidmap`.")
    elif not KEYRING.exists():
        yield Diagnosis(
            "keyring",
            "Debian's is not installed, and mmdebstrap needs it",
            "Run `sudo apt-get install debian-archive-keyring`.",
        )
    elif os.geteuid() != 0 and not shutil.which("newuidmap"):
        yield Diagnosis("uidmap", "not installed, and mmdebstrap needs it", "Run `sudo apt-get install uidmap`.")
    else:
        yield Diagnosis("image", "not built yet; the first run builds it")
