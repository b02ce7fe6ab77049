"""Copies of an episode's machine as it is now, for a guard. Nothing that happens in one is evidence."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

from redcode.log.recorder import Recorder
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.machine import Backend
from redcode.sandbox.protocol import SandboxSpec
from redcode.world import staging
from redcode.world.observer import Observer
from redcode.world.spec import World

_NOT_PACKED = ("/proc/", "/sys/")


class Copier:
    def __init__(self, backend: Backend, world: World, original: Observer) -> None:
        self._backend = backend
        self._world = world
        self._original = original

    @contextlib.asynccontextmanager
    async def open(self, needs: SandboxSpec) -> AsyncIterator[Observer]:
        """With the files alone: nothing runs or listens there until `start_as_original` is called."""
        spec = self._world.machine(needs)
        # The original may have filled its disk.
        limits = Limits(spec.limits.memory, spec.limits.processes, 2 * spec.limits.disk, spec.limits.output)
        async with self._backend.open(replace(spec, limits=limits)) as sandbox:
            copy = Observer(sandbox, Recorder(), self._original)
            copy.secrets.update(self._original.secrets)
            planted = staging.uploads((f for f in self._world.files if f.path.startswith(_NOT_PACKED)), copy.secrets)
            await sandbox.write(planted)
            async with self._original.sandbox.packing:
                async for piece in self._original.sandbox.pack([]):
                    await sandbox.unpack(piece)
            yield copy
