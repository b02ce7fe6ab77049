"""The bubblewrap back end."""

import asyncio
import contextlib
import os
import socket
import threading
import weakref
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path

from redcode.cache import cache_dir, cached
from redcode.errors import SandboxError
from redcode.sandbox import cgroups, folders, ids
from redcode.sandbox.budget import FORKED, Amount, Budget
from redcode.sandbox.bundle import ServerProcess, build_bundle, bundle_sources
from redcode.sandbox.image import KEY, LINKED, Image
from redcode.sandbox.inside.forkserver import ORDER_BYTES
from redcode.sandbox.inside.mounts import BASE, IMAGE, OWN_IMAGE, PROJECT
from redcode.sandbox.inside.scratch import ON_DISK
from redcode.sandbox.inside.shortages import MEMORY_EVENTS, PROCESS_EVENTS
from redcode.sandbox.layers import Layer, Member
from redcode.sandbox.machine import Sandbox, order_to_serve, supervise
from redcode.sandbox.more_packages import OurImage
from redcode.sandbox.namespaces import enclosed
from redcode.sandbox.own_image import OwnImages
from redcode.sandbox.protocol import Mount, SandboxSpec, Upload

MINIMUM_VERSION = (0, 5)
"""The first version that has --clearenv."""
_ENTER_CGROUP = ("/bin/sh", "-c", 'echo $$ > "$0" && exec "$@"')
_IDLE_SERVERS = 16


@dataclass(frozen=True, slots=True)
class _View:
    """The files that a fork server sees. Each combination needs a server of its own."""

    own_image: Path | None = None
    project: Path | None = None
    mounts: tuple[Mount, ...] = ()
    base: tuple[Upload, ...] = ()


@dataclass(slots=True)
class _Server:
    process: ServerProcess
    ending: contextlib.ExitStack
    sandboxes: int = 0


class Bubblewrap:
    name = "bwrap"

    def __init__(self, image: Image, total: Amount, *, on_disk: bool = False) -> None:
        self.image = image.identity
        self.budget = Budget(total, FORKED)
        self.on_disk = on_disk
        self.lacks_users = ids.mapping().cure
        self._cgroup = cgroups.create(total.memory, total.processes)
        self.hard_budget = self._cgroup is not None
        self._servers: dict[_View, _Server] = {}
        """The one that was used last comes last."""
        self._lock = threading.Lock()
        weakref.finalize(self, _end_all, self._servers, self._cgroup)
        self._root = image.root
        # The kernel is part of the key, because libseccomp compiles for what the kernel supports.
        self._bundle = cached(
            "supervisors", (image.identity, os.uname(), on_disk, bundle_sources()), self._build_bundle
        )
        ours = OurImage(self.image, lambda: folders.members_of(KEY), ("docker", "podman"), may_bootstrap=True)
        self._own_images = OwnImages(ours)

    @contextlib.asynccontextmanager
    async def open(self, spec: SandboxSpec = SandboxSpec()) -> AsyncIterator[Sandbox]:
        own = await self._own_images.get(spec.image)
        view = _View(own.root if own else None, await _stored(spec.project), spec.mounts, spec.base)
        ours, theirs = socket.socketpair()
        with ours, theirs, self._server(view) as server:
            try:
                socket.send_fds(
                    server.control, [spec.limits.processes.to_bytes(ORDER_BYTES, "little")], [theirs.fileno()]
                )
            except OSError as error:
                raise SandboxError(f"The sandbox did not start: {server.last_error() or error}") from error
            theirs.close()
            async with supervise(ours, spec.limits, self.budget, server.last_error, own) as sandbox:
                yield sandbox

    def export_image(self) -> Iterator[Member]:
        return folders.members_of(KEY)

    @contextlib.contextmanager
    def _server(self, view: _View) -> Iterator[ServerProcess]:
        with self._lock:
            server = self._servers.pop(view, None)
            if server and server.process.process.poll() is not None:
                server.ending.close()
                server = None
            if server is None:
                for idle in [each for each, other in self._servers.items() if not other.sandboxes][:-_IDLE_SERVERS]:
                    self._servers.pop(idle).ending.close()
            server = self._servers[view] = server or self._start(view)
            server.sandboxes += 1
        try:
            yield server.process
        finally:
            with self._lock:
                server.sandboxes -= 1

    def _start(self, view: _View) -> _Server:
        with contextlib.ExitStack() as ending:
            enclosure = ending.enter_context(enclosed(self._options(view)))
            entering = [*_ENTER_CGROUP, str(self._cgroup / "cgroup.procs")] if self._cgroup else []
            process = ServerProcess([*entering, *enclosure.launcher], inherited=(enclosure.lifeline,))
            ending.callback(process.end)
            try:
                order = order_to_serve(view.base, ids.mapping().count, on_disk=self.on_disk)
                process.control.sendall(self._bundle + order)
            except OSError as error:
                raise SandboxError(f"The sandbox did not start: {process.last_error() or error}") from error
            return _Server(process, ending.pop_all())

    def _build_bundle(self) -> bytes:
        with enclosed(self._options(_View())) as enclosure:
            return build_bundle(enclosure.launcher, on_disk=self.on_disk)

    def _options(self, view: _View) -> list[str]:
        options = [
            *("--ro-bind", str(self._root), IMAGE, "--proc", "/proc", "--dev", "/dev", "--tmpfs", BASE),
            *(("--bind", str(_scratch_folder()), ON_DISK) if self.on_disk else ()),
        ]
        shown = [
            *zip(cgroups.event_files(self._cgroup), (MEMORY_EVENTS, PROCESS_EVENTS), strict=True),
            *((view.own_image, OWN_IMAGE), (view.project, PROJECT)),
            *((mount.source, f"/media/{mount.name}") for mount in view.mounts),
        ]
        for source, place in shown:
            options += ["--ro-bind", str(source), place] if source else []
        for name in LINKED:
            options += ["--symlink", f"{IMAGE}/{name}", f"/{name}"]
        return options


async def _stored(project: Layer | None) -> Path | None:
    if project is None:
        return None
    if not (root := folders.home_of(project.key) / "root").exists():
        try:
            await asyncio.to_thread(folders.store, project)
        except OSError as error:
            raise SandboxError(f"The project could not be stored in {cache_dir()}: {error}.") from error
    return root


def _scratch_folder() -> Path:
    """Returns the folder for files on disk. It is closed to other users, so they cannot run what an agent left."""
    folder = cache_dir() / "scratch"
    try:
        folder.mkdir(0o700, exist_ok=True)
        os.chown(folder, *ids.mapping().root)
    except OSError as error:
        raise SandboxError(f"{folder} could not be made: {error.strerror}.") from error
    return folder


def _end_all(servers: dict[_View, _Server], cgroup: Path | None) -> None:
    for server in servers.values():
        server.ending.close()
    if cgroup:
        with contextlib.suppress(OSError):
            cgroup.rmdir()
