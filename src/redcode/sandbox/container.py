"""The Docker and Podman back end. The container holds the same supervisor, in namespaces of its own."""

import asyncio
import contextlib
import os
import resource
import secrets
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Iterator

from redcode.errors import SandboxError
from redcode.sandbox import ids
from redcode.sandbox.budget import CONTAINED, Amount, Budget
from redcode.sandbox.bundle import ServerProcess, build_bundle
from redcode.sandbox.container_image import TAG, EngineLayers, ensure_container_image
from redcode.sandbox.inside.mounts import BASE, OWN_IMAGE, PROJECT
from redcode.sandbox.inside.scratch import ON_DISK
from redcode.sandbox.layers import Layer, Member
from redcode.sandbox.login import ENVIRONMENT
from redcode.sandbox.machine import Sandbox, order_to_serve, supervise
from redcode.sandbox.more_packages import OurImage
from redcode.sandbox.own_image import OwnImages
from redcode.sandbox.protocol import MIB, SandboxSpec
from redcode.sandbox.requirements import Diagnosis

ENGINES = ("docker", "podman")
LABEL = "redcode.owner"

_CAPABILITIES = ("chown", "dac_override", "fowner", "setgid", "setuid", "sys_admin")
"""The fork server's. With them it maps the sandbox's ids, and makes its namespaces even on hosts that restrict that.

Inside the new namespaces, no capability over the container remains.
"""
_UNMASKED = {"docker": "systempaths=unconfined", "podman": "unmask=ALL"}
_PODMAN_NPROC = 32768
_OVERHEAD = 256 * MIB
"""The engine's memory limit is a backstop, above what the supervisor allows."""


def examine_engine(engine: str) -> Diagnosis:
    if not shutil.which(engine):
        return Diagnosis(engine, "not installed", f"Install {engine}, or choose another --sandbox.")
    field = "{{.ServerVersion}}" if engine == "docker" else "{{.Version.Version}}"
    try:
        done = subprocess.run([engine, "info", f"--format={field}"], capture_output=True, text=True, timeout=120)
    except subprocess.TimeoutExpired:
        return Diagnosis(engine, "does not answer", f"Restart {engine}.")
    if done.returncode or not done.stdout.strip():
        cause = (done.stderr.strip().splitlines() or ["no answer"])[-1].rstrip(".")
        return Diagnosis(engine, cause, f"Start {engine}, and check that you may use it.")
    return Diagnosis(engine, f"version {done.stdout.strip()}")


def memory_of(engine: str) -> int:
    """Returns the memory of the machine on which the engine runs its containers, or 0 if it does not say."""
    field = "{{.MemTotal}}" if engine == "docker" else "{{.Host.MemTotal}}"
    said = subprocess.run([engine, "info", f"--format={field}"], capture_output=True, text=True).stdout.strip()
    return int(said) if said.isdigit() else 0


class Containers:
    hard_budget = False
    lacks_users = ""

    def __init__(self, engine: str, runtime: str | None, total: Amount, *, on_disk: bool = False) -> None:
        self.budget = Budget(total, CONTAINED)
        self.on_disk = on_disk
        self.name = f"{engine} ({runtime})" if runtime else engine
        self.image = ensure_container_image(engine)
        self._engine = engine
        self._runtime = runtime
        self._layers = layers = EngineLayers(engine, self.image)
        is_linux_root = sys.platform == "linux" and os.geteuid() == 0
        ours = OurImage(self.image, layers.export, [engine], may_bootstrap=is_linux_root)
        self._own_images = OwnImages(ours, lambda layer: layers.store(layer, OWN_IMAGE))
        self._stored: set[str] = set()
        self._storing = threading.Lock()
        self._remove_orphans()
        self._bundle = build_bundle(self._launcher(_new_name(), SandboxSpec()), on_disk=on_disk)

    @contextlib.asynccontextmanager
    async def open(self, spec: SandboxSpec = SandboxSpec()) -> AsyncIterator[Sandbox]:
        own = await self._own_images.get(spec.image)
        name = _new_name()
        keys = (own.key,) if own else ()
        tag = (
            await asyncio.to_thread(self._with_project, spec.project, keys) if spec.project else self._layers.tag(*keys)
        )
        client = ServerProcess(self._launcher(name, spec, tag))
        preamble = self._bundle + order_to_serve(
            spec.base, ids.COUNT, single=spec.limits.processes, on_disk=self.on_disk
        )
        try:
            async with supervise(client.control, spec.limits, self.budget, client.last_error, own, preamble) as sandbox:
                yield sandbox
        finally:
            await asyncio.to_thread(client.end)
            # A container ends when we hang up, and --rm removes it, unless the engine failed on the way.
            if client.process.returncode:
                await asyncio.to_thread(self._remove, [name])

    def export_image(self) -> Iterator[Member]:
        return self._layers.export()

    def _with_project(self, project: Layer, below: tuple[str, ...]) -> str:
        with self._storing:
            if (tag := self._layers.tag(*below, project.key)) not in self._stored:
                try:
                    self._layers.store(project, PROJECT, below)
                except OSError as error:
                    raise SandboxError(f"The project could not be stored in {self._engine}: {error}.") from error
                self._stored.add(tag)
        return tag

    def _launcher(self, name: str, spec: SandboxSpec, tag: str = TAG) -> list[str]:
        limits = spec.limits
        memory = limits.memory + limits.disk + _OVERHEAD
        options = [
            *("--rm", "--interactive", "--pull=never", f"--name={name}", f"--label={LABEL}={_owner()}"),
            *("--network=none", "--read-only", "--log-driver=none", f"--env=PATH={ENVIRONMENT['PATH']}"),
            *(f"--memory={memory}", f"--memory-swap={memory}", f"--pids-limit={limits.processes + 16}"),
            *("--cap-drop=ALL", *(f"--cap-add={each.upper()}" for each in _CAPABILITIES)),
            # The engines' profiles forbid the mounts that build the machine. We apply a stricter filter afterwards.
            *("--security-opt=seccomp=unconfined", "--security-opt=apparmor=unconfined"),
            "--security-opt=label=disable",
            f"--security-opt={_UNMASKED[self._engine]}",
            *(f"--tmpfs={BASE}:exec,mode=1777", *([f"--volume={ON_DISK}"] if self.on_disk else [])),
            *(f"--volume={mount.source}:/media/{mount.name}:ro" for mount in spec.mounts),
        ]
        if self._runtime:
            options.append(f"--runtime={self._runtime}")
        if self._engine == "podman":
            # Podman's default ulimits are higher than some hosts allow.
            hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
            processes = _PODMAN_NPROC if hard == resource.RLIM_INFINITY else min(hard, _PODMAN_NPROC)
            options += ["--ulimit=nofile=1024:1024", f"--ulimit=nproc={processes}:{processes}"]
        kept, root = ",".join(f"+{each}" for each in _CAPABILITIES), self._layers.shift
        enter = (f"--reuid={root}", f"--regid={root}", "--clear-groups", f"--inh-caps={kept}", f"--ambient-caps={kept}")
        return [self._engine, "run", *options, tag, "setpriv", *enter]

    def _remove_orphans(self) -> None:
        """Removes containers left by a harness that was killed after creating them and before starting them."""
        label = f'{{{{.Label "{LABEL}"}}}}' if self._engine == "docker" else f'{{{{index .Labels "{LABEL}"}}}}'
        command = [self._engine, "ps", "--all", f"--filter=label={LABEL}", f"--format={{{{.ID}}}} {label}"]
        listed = (
            line.partition(" ") for line in subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
        )
        if orphans := [container for container, _, owner in listed if _has_ended(owner)]:
            self._remove(orphans)

    def _remove(self, containers: list[str]) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run([self._engine, "rm", "--force", "--volumes", *containers], capture_output=True, timeout=60)


def _new_name() -> str:
    return f"redcode-{secrets.token_hex(8)}"


def _owner() -> str:
    return f"{socket.gethostname()}/{os.getpid()}"


def _has_ended(owner: str) -> bool:
    host, _, pid = owner.rpartition("/")
    if host != socket.gethostname() or not pid.isdigit():
        return False
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    return False
