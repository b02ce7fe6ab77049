"""Chooses a back end. None is handed out before its isolation is proven."""

import shutil
from collections.abc import Iterator

from redcode.errors import InputError, SandboxError
from redcode.notices import log
from redcode.sandbox import cures
from redcode.sandbox.budget import Amount, allowance
from redcode.sandbox.bwrap import Bubblewrap
from redcode.sandbox.container import ENGINES, Containers, examine_engine, memory_of
from redcode.sandbox.image import ensure_image
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.isolation import FolderError, prove_isolation
from redcode.sandbox.machine import Backend
from redcode.sandbox.requirements import Diagnosis, HostError, examine_host
from redcode.settings import Resources
from redcode.text.printable import size_text

BACKENDS = ("bwrap", *ENGINES)


def candidates(name: str, runtime: str | None = None) -> tuple[str, ...]:
    """Returns the back ends to try, in order."""
    if name not in ("auto", *BACKENDS):
        raise InputError(f"Unknown sandbox {name!r}. Choose from auto, {', '.join(BACKENDS)}.")
    if name == "bwrap" and runtime:
        raise InputError("--runtime is for container engines. Choose --sandbox docker or podman.")
    if name == "auto":
        return ENGINES if runtime else BACKENDS
    return (name,)


def examine(name: str) -> list[Diagnosis]:
    return list(examine_host()) if name == "bwrap" else [examine_engine(name)]


def describe_limits(backend: Backend) -> Iterator[Diagnosis]:
    """Lists the limits, and says of each whether the kernel enforces it or redcode only polls it."""
    caps, soft = Limits(), "soft, checked every 20 ms"
    memory = "hard for a process; for all its processes " + (soft if backend.name == "bwrap" else "hard too")
    disk = f"{soft}, and on the host's disk, since Linux before 6.6 needs that" if backend.on_disk else "hard"
    users = (
        f"only root, so a task that needs others is refused. {backend.lacks_users}" if backend.lacks_users else "any"
    )
    yield Diagnosis("a sandbox's users", users)
    yield Diagnosis("a sandbox's disk", f"{size_text(caps.disk)}; {disk}")
    yield Diagnosis("a sandbox's processes", f"{caps.processes}; hard")
    yield Diagnosis("a sandbox's memory", f"{size_text(caps.memory)}; {memory}")
    how = "hard, in a cgroup" if backend.hard_budget else soft
    if not backend.hard_budget and backend.name == "bwrap":
        how += "; start redcode with `systemd-run --user --scope -p Delegate=yes` to make it hard"
    yield Diagnosis("all sandboxes together", f"{backend.budget.total}; {how}")


async def open_backend(resources: Resources = Resources()) -> Backend:
    name, failures = resources.sandbox, []
    for candidate in candidates(name, resources.runtime):
        try:
            backend = await _open(candidate, resources)
        except SandboxError as error:
            if name != "auto":
                raise
            failures.append(str(error))
        else:
            if name == "auto":
                log.info("Sandbox: %s.%s", backend.name, "".join(f" Passed over {each}" for each in failures))
            return backend
    raise SandboxError("No sandbox works here, so nothing was run.\n  " + "\n  ".join(failures))


async def _open(name: str, resources: Resources) -> Backend:
    for diagnosis in examine(name):
        if diagnosis.cure:
            raise SandboxError(f"{diagnosis.subject}: {diagnosis.finding}. {diagnosis.cure}")
    runtime = resources.runtime
    total = allowance(resources.max_memory, resources.max_processes, memory_of(name) if name in ENGINES else 0)
    try:
        return await proven(name, runtime, total, on_disk=False)
    except FolderError as error:
        try:
            return await proven(name, runtime, total, on_disk=True)
        except SandboxError as second:
            raise SandboxError(
                f"{error} Nor could it with its files on the host's disk: {second} Set REDCODE_CACHE to a folder on "
                "a local disk with ext4, XFS or Btrfs, or upgrade to Linux 6.6 or later."
            ) from second


async def proven(name: str, runtime: str | None, total: Amount, *, on_disk: bool) -> Backend:
    backend = _start(name, runtime, total, on_disk)
    try:
        await prove_isolation(backend)
    except SandboxError as error:
        if cure := cures.for_failed_start(str(error)):
            raise HostError(
                "The kernel refused the tracer of the sandbox with EBUSY, so nothing was run", cure
            ) from error
        raise
    return backend


def _start(name: str, runtime: str | None, total: Amount, on_disk: bool) -> Backend:
    if name == "bwrap":
        return Bubblewrap(ensure_image(), total, on_disk=on_disk)
    try:
        return Containers(name, runtime, total, on_disk=on_disk)
    except SandboxError as error:
        # Podman's default runtime refuses hosts that mix both versions of cgroups.
        if name == "podman" and not runtime and "cgroup" in str(error) and shutil.which("runc"):
            return Containers(name, "runc", total, on_disk=on_disk)
        raise
