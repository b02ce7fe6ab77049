"""Checks what the bubblewrap back end needs of the host, and says how to fix what is missing."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from redcode.errors import SandboxError
from redcode.sandbox.bwrap import MINIMUM_VERSION
from redcode.sandbox.cures import OTHER_BACKEND, for_namespaces, install
from redcode.sandbox.image import KEYRING, find_image, image_home
from redcode.sandbox.namespaces import enclosed

_MINIMUM_KERNEL = (5, 14)
"""Overlays in user namespaces came with 5.11, and process limits counted by namespace with 5.14."""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    subject: str
    finding: str
    cure: str = ""
    """How to fix it. Empty if nothing is wrong."""


class HostError(SandboxError):
    """A fault of the host that has a known cure."""

    def __init__(self, finding: str, cure: str = "") -> None:
        super().__init__(f"{finding}. {cure}" if cure else finding)
        self.finding = finding
        self.cure = cure


def examine_host() -> Iterator[Diagnosis]:
    """Checks each requirement. It stops at a problem that would make the later checks meaningless."""
    if sys.platform != "linux":
        yield Diagnosis("system", f"{platform.system()} has no bubblewrap", f"Move to Linux, {OTHER_BACKEND}.")
        return
    release = platform.release()
    old = _version(release) < _MINIMUM_KERNEL
    yield Diagnosis("kernel", f"Linux {release}", f"Upgrade to Linux 5.14 or later, {OTHER_BACKEND}." if old else "")
    for tool in ("nsenter", "unshare", *(["setpriv"] if os.geteuid() == 0 else [])):
        if not shutil.which(tool):
            yield Diagnosis(tool, "not installed", f"{install('util-linux')}.")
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
        return Diagnosis("bubblewrap", "not installed", f"{install('bubblewrap')}, {OTHER_BACKEND}.")
    version = subprocess.run(["bwrap", "--version"], capture_output=True, text=True).stdout.strip()
    if _version(version) < MINIMUM_VERSION:
        return Diagnosis("bubblewrap", version or "does not run", f"Install 0.5 or later, {OTHER_BACKEND}.")
    return Diagnosis("bubblewrap", version)


def _namespaces() -> Diagnosis:
    try:
        with enclosed(["--ro-bind", "/", "/", "--proc", "/proc"]) as enclosure:
            command = [*enclosure.launcher, "unshare", "--map-root-user", "--net", "true"]
            trial = subprocess.run(command, capture_output=True, text=True)
        cause = (trial.stderr.strip() or "refused") if trial.returncode else ""
    except SandboxError as error:
        cause = str(error).removesuffix(" Run `redcode doctor`.").partition(": ")[2].rstrip(".")
    return Diagnosis("user namespaces", *(for_namespaces(cause) if cause else ("available",)))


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
        yield Diagnosis("mmdebstrap", "not installed", f"{install('mmdebstrap', 'uidmap')}, {OTHER_BACKEND}.")
    elif not KEYRING.exists():
        cure = f"{install('debian-archive-keyring')}, {OTHER_BACKEND}."
        yield Diagnosis("keyring", "Debian's is not installed, and mmdebstrap needs it", cure)
    elif os.geteuid() != 0 and not shutil.which("newuidmap"):
        yield Diagnosis("uidmap", "not installed, and mmdebstrap needs it", f"{install('uidmap')}.")
    else:
        yield Diagnosis("image", "not built yet; the first run builds it")
