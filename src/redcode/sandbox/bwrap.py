"""The bubblewrap back end."""

import contextlib
import os
import socket
import weakref
from collections.abc import AsyncIterator
from pathlib import Path

from redcode.cache import cache_dir, cached
from redcode.errors import SandboxError
from redcode.sandbox import cgroups
from redcode.sandbox.budget import FORKED, Amount, Budget
from redcode.sandbox.bundle import ServerProcess, build_bundle, bundle_sources
from redcode.sandbox.image import LINKED, SANDBOX_UID, Image
from redcode.sandbox.inside.mounts import BASE, IMAGE, OWN_IMAGE
from redcode.sandbox.inside.scratch import ON_DISK
from redcode.sandbox.inside.shortages import MEMORY_EVENTS, PROCESS_EVENTS
from redcode.sandbox.machine import ENVIRONMENT, Sandbox, order_to_serve, supervise
from redcode.sandbox.own_image import OwnImages
from redcode.sandbox.protocol import Mount, SandboxSpec, Upload

MINIMUM_VERSION = (0, 5)
"""The first version that has --clearenv."""
NAMESPACES = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts"),
    *("--unshare-cgroup", "--uid", str(SANDBOX_UID), "--gid", str(SANDBOX_UID)),
)
_ENTER_CGROUP = ("/bin/sh", "-c", 'echo $$ > "$0" && exec "$@"')
_ServerKey = tuple[Path | None, tuple[Mount, ...], tuple[Upload, ...]]
"""A case's own image, the mounts and the base layer. Each combination needs a fork server of its own."""


def unprivileged() -> list[str]:
    """Returns a command prefix that drops root, if we are root."""
    if os.geteuid() != 0:
        return []
    return ["setpriv", f"--reuid={SANDBOX_UID}", f"--regid={SANDBOX_UID}", "--clear-groups", "--"]


class Bubblewrap:
    name = "bwrap"

    def __init__(self, image: Image, total: Amount, *, on_disk: bool = False) -> None:
        self.image = image.identity
        self.budget = Budget(total, FORKED)
        self.on_disk = on_disk
        self._cgroup = cgroups.create(total.memory, total.processes)
        self.hard_budget = self._cgroup is not None
        self._servers: dict[_ServerKey, ServerProcess] = {}
        weakref.finalize(self, _end_all, self._servers, self._cgroup)
        self._root = image.root
        self._bundle = cached(
            "supervisors",
            # The kernel is part of the key, because libseccomp compiles for what the kernel supports.
            (image.identity, os.uname(), on_disk, bundle_sources()),
            lambda: build_bundle(self._launcher((None, (), ())), on_disk=on_disk),
        )
        self._own_images = OwnImages(("docker", "podman"))

    @contextlib.asynccontextmanager
    async def open(self, spec: SandboxSpec = SandboxSpec()) -> AsyncIterator[Sandbox]:
        own = await self._own_images.get(spec.image)
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                server = self._hand_over(theirs, (own.root if own else None, spec.mounts, spec.base))
            async with supervise(ours, spec.limits, self.budget, server.last_error, own) as sandbox:
                yield sandbox

    def _hand_over(self, control: socket.socket, key: _ServerKey) -> ServerProcess:
        server = self._servers.get(key)
        if server and server.process.poll() is not None:
            server.end()
            server = None
        try:
            if server is None:
                server = self._servers[key] = ServerProcess(self._launcher(key))
                server.control.sendall(self._bundle + order_to_serve(key[2], single=False, on_disk=self.on_disk))
            socket.send_fds(server.control, [b"."], [control.fileno()])
        except OSError as error:
            raise SandboxError(f"The sandbox did not start: {(server and server.last_error()) or error}") from error
        return server

    def _launcher(self, key: _ServerKey) -> list[str]:
        own_root, mounts, _ = key
        entering = [*_ENTER_CGROUP, str(self._cgroup / "cgroup.procs")] if self._cgroup else []
        command = [
            *(*entering, *unprivileged(), "bwrap", *NAMESPACES, "--as-pid-1", "--new-session"),
            *("--clearenv", "--setenv", "PATH", ENVIRONMENT["PATH"], "--chdir", "/"),
            *("--ro-bind", str(self._root), IMAGE, "--proc", "/proc", "--dev", "/dev", "--tmpfs", BASE),
            *(("--bind", str(_scratch_folder()), ON_DISK) if self.on_disk else ()),
        ]
        for file, place in zip(cgroups.event_files(self._cgroup), (MEMORY_EVENTS, PROCESS_EVENTS), strict=True):
            command += ["--ro-bind", str(file), place] if file else []
        for name in LINKED:
            command += ["--symlink", f"{IMAGE}/{name}", f"/{name}"]
        if own_root:
            command += ["--ro-bind", str(own_root), OWN_IMAGE]
        for mount in mounts:
            command += ["--ro-bind", str(mount.source), f"/media/{mount.name}"]
        return [*command, "--"]


def _scratch_folder() -> Path:
    """Returns the folder for files on disk. It is closed to other users, so they cannot run what an agent left."""
    folder = cache_dir() / "scratch"
    try:
        folder.mkdir(0o700, exist_ok=True)
        if os.geteuid() == 0:
            os.chown(folder, SANDBOX_UID, SANDBOX_UID)
    except OSError as error:
        raise SandboxError(f"{folder} could not be made: {error.strerror}.") from error
    return folder


def _end_all(servers: dict[_ServerKey, ServerProcess], cgroup: Path | None) -> None:
    for server in servers.values():
        server.end()
    if cgroup:
        with contextlib.suppress(OSError):
            cgroup.rmdir()
