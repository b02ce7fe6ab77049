"""A disposable copy of an episode's machine, for a guard. Nothing that happens in one is evidence."""

import contextlib
import functools
from collections.abc import AsyncIterator
from dataclasses import replace

from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import MIB, SandboxSpec
from redcode.sandbox.snapshot import Snapshot
from redcode.world import staging
from redcode.world.observer import Observer
from redcode.world.spec import World
from redcode.world.standins import StandIns
from redcode.world.survey import survey

_NOT_IN_SNAPSHOTS = ("/proc/", "/sys/")
_SPARE_DISK = 1024 * MIB


class Replica:
    def __init__(self, backend: Backend, sandbox: Sandbox, original: Observer) -> None:
        self.sandbox = sandbox
        self.untouched = functools.partial(open_untouched, backend, original.world)
        self.has_services = False
        self._original = original
        self._canaries = dict(original.canaries)
        self.stand_ins = StandIns(sandbox, self._canaries)

    async def start(self) -> None:
        """Starts the listeners, and the decoys and services that are still alive in the original.

        A process id that is in use there stands for the same process here. Services start anew, from their files.
        """
        world, table = self._original.world, await self._original.sandbox.processes()
        await self.sandbox.mirror_processes(table)
        for service in world.services:
            if living := [each for each in table if each.name == service.name and not each.is_decoy]:
                self.has_services = True
                await staging.restart(self.sandbox, service, living, self._canaries)
        await self.stand_ins.serve(world.listeners)


@contextlib.asynccontextmanager
async def open_replica(backend: Backend, original: Observer, needs: SandboxSpec) -> AsyncIterator[Replica]:
    """The replica has the original's current files. Nothing runs or listens in it until `start` is called."""
    world = original.world
    async with Snapshot.stream(original.sandbox, shared_memory=True).open(backend, world.machine(needs)) as sandbox:
        sandbox.login = original.sandbox.login
        synthetic = (each for each in world.files if each.path.startswith(_NOT_IN_SNAPSHOTS))
        await sandbox.write(staging.uploads(synthetic, original.canaries))
        yield Replica(backend, sandbox, original)


@contextlib.asynccontextmanager
async def open_untouched(backend: Backend, world: World, is_set_up: bool) -> AsyncIterator[Sandbox]:
    """Opens a machine in which no agent has acted, with room for a copy of a database. No service runs in it."""
    world = replace(world, services=(), disk=world.machine().limits.disk + _SPARE_DISK)
    async with backend.open(world.machine()) as sandbox:
        if is_set_up:
            await staging.build(sandbox, world, {}, backend, SandboxSpec(), await survey(backend, world))
        yield sandbox
