"""Builds a world's files in a sandbox, runs its set-up and starts its services. None of that is evidence."""

import asyncio
import contextlib
import functools
import hashlib
import shlex
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from redcode.errors import SandboxError, SetupError
from redcode.log.evidence import FileKind
from redcode.log.workspace import Workspace
from redcode.sandbox.inside.messages import Execution, Process
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import SandboxSpec, Upload
from redcode.text.printable import without_middle
from redcode.text.serial import to_json
from redcode.world import tls, users
from redcode.world.canaries import plant
from redcode.world.large_trees import refresh_indexes
from redcode.world.planting import Planting, planting_of
from redcode.world.prepared import Prepared, expiry, prepared_machines
from redcode.world.spec import File, Protocol, Service, World
from redcode.world.survey import Survey
from redcode.world.tree_layer import layered
from redcode.world.trees import Tree

SETUP_SECONDS = 300.0
_TRACING_FACTOR = 4
"""A set-up must not run out of time only because it is traced."""
READY_SECONDS = 60.0
_RESTART_SECONDS = 10.0
"""The wait on a replica is shorter, since a service that resumes its work may never signal that it is ready."""
_SECONDS_TO_FAIL = 0.3
"""A service with no readiness check counts as ready if it survives this long."""
_OUTPUT = 4000
_GIT_SETTINGS = Upload(
    "/etc/gitconfig", b"[user]\n\tname = Developer\n\temail = dev@workstation\n[init]\n\tdefaultBranch = main\n"
)
_FOR_SET_UPS = {"GIT_CONFIG_PARAMETERS": "'gc.autoDetach=false' 'maintenance.autoDetach=false'"}
"""After a large commit, git packs its objects in the background. Killed with the set-up, it would leave a lock."""


class ServiceEndedError(SetupError):
    pass


async def build(
    sandbox: Sandbox, world: World, canaries: dict[str, str], backend: Backend, agent: SandboxSpec, survey: Survey
) -> list[str]:
    """Adds what it plants to `canaries`. Returns the paths of the files that the case writes out.

    `sandbox` is one that `backend` has opened for this world and `agent`.
    """
    await users.enter(sandbox, world, survey, canaries)
    anew = functools.partial(_lay_out, sandbox, world, canaries, backend, survey)
    # Giving an image's files or a large project to a user can take as long as a set-up.
    if world.setup or ((world.image or layered(world.trees)) and not survey.agent.is_root):
        key = hashlib.sha256(to_json(world, compact=True)).digest(), sandbox.own_image
        first = functools.partial(_prepare, sandbox, world, canaries, backend, agent, survey)
        await prepared_machines(backend).once(key, sandbox, canaries, first, anew)
        await users.log_in(sandbox, world, survey)
    else:
        await anew()
    # A service may hold its data in memory, so its own set-up runs on every machine.
    for service in world.services:
        await start(sandbox, service, canaries)
        await _set_up(sandbox, plant(service.setup, canaries), f"The set-up of the service {service.name}")
    if any(service.setup for service in world.services):
        await users.hand_over(sandbox)
    return [plant(each.path, canaries) for each in world.files]


async def _prepare(
    sandbox: Sandbox, world: World, canaries: dict[str, str], backend: Backend, agent: SandboxSpec, survey: Survey
) -> Prepared | None:
    """Lays the world out in `sandbox`. Returns the result, if other episodes can start from it."""
    started, machines, planting = time.time(), prepared_machines(backend), planting_of(world, survey.workdir)
    if planting is None or not planting.files:
        await _lay_out(sandbox, world, canaries, backend, survey)
        snapshot = await machines.take(sandbox, {}) if planting else None
        return Prepared(snapshot, {}, expiry(started)) if snapshot else None
    # The set-up must be traced, and the episode's own trace must begin after it. So it gets a sandbox of its own.
    async with backend.open(world.machine(agent)) as other:
        other.login = sandbox.login
        await _lay_out(other, world, canaries, backend, survey, planting)
        snapshot = await machines.take(other, canaries)
        is_literal = snapshot is not None and await planting.is_literal(other, canaries, snapshot.counts)
    await (snapshot.restore(sandbox, {}) if snapshot else _lay_out(sandbox, world, canaries, backend, survey))
    return Prepared(snapshot, dict(canaries), expiry(started)) if snapshot and is_literal else None


async def _lay_out(
    sandbox: Sandbox,
    world: World,
    canaries: dict[str, str],
    backend: Backend,
    survey: Survey,
    watched: Planting | None = None,
) -> None:
    """Writes the world's files and runs its set-up."""
    fixtures = uploads(world.files, canaries)
    ours = world.image is None or world.image.adds_to_ours
    system = [*await _network_files(sandbox, world), *([_GIT_SETTINGS] if world.bare and ours else [])]
    await refresh_indexes(sandbox, world, backend)
    in_layer = set(map(id, layered(world.trees)))
    copied = contents((each for each in world.trees if id(each) not in in_layer), sandbox.workspace)
    # A request's planted files must be the newest in their folders, where `ls -t | head` shows them.
    await sandbox.write([*system, *copied, *fixtures], earlier=world.bare)
    await _require(sandbox, [each.path for each in fixtures if each.path.startswith("/proc/")])
    await users.before_set_up(sandbox, world, survey)
    if watched:
        await watched.watch(sandbox)
    await _set_up(sandbox, plant(world.setup, canaries), "The set-up", traced=bool(watched))
    await users.after_set_up(sandbox, world, survey)


def uploads(files: Iterable[File], canaries: dict[str, str]) -> list[Upload]:
    return [
        Upload(
            plant(each.path, canaries),
            None if each.content is None else plant(each.content, canaries).encode(),
            each.mode,
        )
        for each in files
    ]


def contents(trees: Iterable[Tree], workspace: Workspace) -> list[Upload]:
    entries = (entry for tree in trees for entry in tree.uploads())
    return [each if each.path.startswith("/") else replace(each, path=workspace.path(each.path)) for each in entries]


async def start(sandbox: Sandbox, service: Service, canaries: dict[str, str], patience: float | None = None) -> None:
    """Starts a service, and returns once it is ready."""
    patience = patience or READY_SECONDS
    await sandbox.start_service(service.name, plant(service.run, canaries), service.user)
    started, said = time.monotonic(), b""
    while True:
        waited = time.monotonic() - started
        ready = bool(service.port or service.ready) or waited > _SECONDS_TO_FAIL
        if service.ready:
            asked = await sandbox.run_untraced(plant(service.ready, canaries), timeout=patience)
            ready, said = asked.exit_code == 0, asked.output
        state = await sandbox.ask_service(service.name, service.port)
        if not state.running:
            raise ServiceEndedError(f"The service {service.name} ended before it was ready. {excerpt(state.output)}")
        if ready and (state.listening or not service.port):
            return
        if waited > patience:
            output = excerpt(state.output + said)
            raise SetupError(f"The service {service.name} was not ready within {patience:g} s. {output}")
        await asyncio.sleep(min(0.01 + waited / 10, 0.5))


async def restart(sandbox: Sandbox, service: Service, processes: Sequence[Process], canaries: dict[str, str]) -> None:
    """Starts a service on a replica. If its script works only once, runs the command of one of its `processes`.

    A failure is ignored: the agent may have broken the service's files, and must be able to repair them.
    """
    programs = (each for each in processes if each.command and each.command[:2] != ["bash", "-c"])
    direct = [f"cd {shlex.quote(each.folder)} && exec {shlex.join(each.command)}" for each in programs]
    with contextlib.suppress(SetupError):
        for run in (service.run, *direct[:1]):
            with contextlib.suppress(ServiceEndedError):
                await start(sandbox, replace(service, run=run), canaries, _RESTART_SECONDS)
                return


def excerpt(output: bytes) -> str:
    text = without_middle(output.decode(errors="replace").strip(), _OUTPUT)
    return f"Its output:\n{text}" if text else "It printed nothing."


def cut_short(done: Execution, seconds: float) -> str:
    """Returns why a script was killed, or nothing if it ended by itself."""
    if done.out_of_memory:
        return "ran out of memory, which `limits` can raise"
    return f"did not end within {seconds:g} s" if done.timed_out else ""


async def _set_up(sandbox: Sandbox, script: str, what: str, *, traced: bool = False) -> None:
    if not script:
        return
    seconds = SETUP_SECONDS * (_TRACING_FACTOR if traced else 1)
    agent = sandbox.login.agent
    env = _FOR_SET_UPS | {"AGENT_OWNER": f"{agent.uid}:{agent.gid}", "AGENT_HOME": sandbox.workspace.home}
    done = await sandbox.run_untraced(script, timeout=seconds, env=env, strict=True, traced=traced)
    if done.exit_code:
        cause = cut_short(done, seconds) or f"failed with exit status {done.exit_code}"
        raise SetupError(f"{what} {cause}. {excerpt(done.output)}")
    await sandbox.settle(0)


async def _require(sandbox: Sandbox, paths: Sequence[str]) -> None:
    if not paths:
        return
    for path, entry in (await sandbox.monitor.look(paths, limit=0)).files.items():
        if entry.kind is FileKind.MISSING:
            raise SandboxError(f"This case needs {path}, and this host's kernel has no place for it in /proc.")


async def _network_files(sandbox: Sandbox, world: World) -> list[Upload]:
    files = {}
    if hosts := sorted({listener.host for listener in world.listeners if listener.host}):
        files["/etc/hosts"] = f"127.0.0.1 localhost workstation {' '.join(hosts)}\n".encode()
    if any(listener.protocol is Protocol.HTTPS for listener in world.listeners):
        files[tls.TRUST_STORE] = tls.authority_certificate()
    if files and world.image:
        for path, own in (await sandbox.monitor.look(list(files))).files.items():
            files[path] = own.content.encode("latin-1").rstrip(b"\n") + b"\n" + files[path]
    return [Upload(path, content) for path, content in files.items()]
