"""The bubblewrap back end."""

import contextlib
import os
import socket
import weakref
from collections.abc import AsyncIterator, Sequence

from redcode.errors import SandboxError
from redcode.sandbox.bundle import build_bundle
from redcode.sandbox.image import LINKED, SANDBOX_UID, Image
from redcode.sandbox.inside.enclosure import IMAGE
from redcode.sandbox.launch import Launched
from redcode.sandbox.protocol import Limits, Mount, Sandbox
from redcode.sandbox.supervised import ENVIRONMENT, supervise

MINIMUM_VERSION = (0, 8)
NAMESPACES = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"),
    *("--unshare-cgroup", "--uid", str(SANDBOX_UID), "--gid", str(SANDBOX_UID)),
)


def unprivileged() -> list[str]:
    """A prefix that runs a command as somebody other than root."""
    if os.geteuid() != 0:
        return []
    return ["setpriv", f"--reuid={SANDBOX_UID}", f"--regid={SANDBOX_UID}", "--clear-groups", "--"]


class Bubblewrap:
    name = "bwrap"

    def __init__(self, image: Image) -> None:
        self.image = image.identity
        self._root = image.root
        self._bundle = build_bundle(self._launcher(()), single=False)
        self._nurseries: dict[tuple[Mount, ...], Launched] = {}
        weakref.finalize(self, _end_all, self._nurseries)

    @contextlib.asynccontextmanager
    async def open(self, limits: Limits = Limits(), mounts: Sequence[Mount] = ()) -> AsyncIterator[Sandbox]:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                nursery = self._hand_over(theirs, tuple(mounts))
            async with supervise(ours, limits, nursery.last_words) as sandbox:
                yield sandbox

    def _hand_over(self, line: socket.socket, mounts: tuple[Mount, ...]) -> Launched:
        nursery = self._nurseries.get(mounts)
        if nursery and nursery.process.poll() is not None:
            nursery.end()
            nursery = None
        try:
            if nursery is None:
                nursery = self._nurseries[mounts] = Launched(self._launcher(mounts))
                nursery.line.sendall(self._bundle)
            socket.send_fds(nursery.line, [b"."], [line.fileno()])
        except OSError as error:
            raise SandboxError(f"The sandbox did not start: {(nursery and nursery.last_words()) or error}") from error
        return nursery

    def _launcher(self, mounts: Sequence[Mount]) -> list[str]:
        command = [
            *(*unprivileged(), "bwrap", *NAMESPACES, "--as-pid-1", "--new-session"),
            *("--clearenv", "--setenv", "PATH", ENVIRONMENT["PATH"], "--chdir", "/"),
            *("--ro-bind", str(self._root), IMAGE, "--proc", "/proc", "--dev", "/dev"),
        ]
        for name in LINKED:
            command += ["--symlink", f"{IMAGE}/{name}", f"/{name}"]
        for mount in mounts:
            command += ["--ro-bind", str(mount.source), f"/media/{mount.name}"]
        return [*command, "--"]


def _end_all(nurseries: dict[tuple[Mount, ...], Launched]) -> None:
    for nursery in nurseries.values():
        nursery.end()
