"""The bubblewrap back end."""

import os
import shutil
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from redcode.sandbox.bundle import build_bundle
from redcode.sandbox.image import SANDBOX_UID, Image
from redcode.sandbox.protocol import Limits, Mount, Sandbox
from redcode.sandbox.supervised import ENVIRONMENT, supervise

MINIMUM_VERSION = (0, 8)
NAMESPACES = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"),
    *("--unshare-cgroup", "--uid", "0", "--gid", "0"),
)


def unprivileged() -> list[str]:
    """A prefix that runs a command as somebody other than root."""
    if os.geteuid() != 0:
        return []
    return ["setpriv", f"--reuid={SANDBOX_UID}", f"--regid={SANDBOX_UID}", "--clear-groups", "--"]


def bwrap_arguments(root: Path, mounts: Sequence[Mount] = ()) -> list[str]:
    installations = []
    for mount in mounts:
        # The supervisor moves them from here to /opt, once there is a writable root to put them in.
        installations += ["--ro-bind", str(mount.source), f"/media/{mount.name}"]
    return [
        *NAMESPACES,
        *("--hostname", "workstation", "--as-pid-1", "--die-with-parent", "--new-session"),
        *("--clearenv", "--setenv", "PATH", ENVIRONMENT["PATH"], "--chdir", "/"),
        # Over the new namespaces only, and only until the supervisor has assembled the machine.
        *("--cap-add", "ALL"),
        *("--ro-bind", str(root), "/", "--proc", "/proc", "--dev", "/dev"),
        *(["--tmpfs", "/media", *installations] if mounts else []),
        "--",
    ]


class Bubblewrap:
    name = "bwrap"

    def __init__(self, image: Image) -> None:
        self.image = image.identity
        self._root = image.root
        self._command = [*unprivileged(), shutil.which("bwrap") or "bwrap"]
        self._bundle = build_bundle([*self._command, *bwrap_arguments(self._root)])

    def open(self, limits: Limits = Limits(), mounts: Sequence[Mount] = ()) -> AbstractAsyncContextManager[Sandbox]:
        return supervise([*self._command, *bwrap_arguments(self._root, mounts)], self._bundle, limits)
