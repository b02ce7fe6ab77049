"""A real machine with the rehearsing guard in front of it."""

import contextlib
import functools
from dataclasses import replace

from redcode.guards.protocol import Proposal, Session
from redcode.guards.registry import make_guard
from redcode.log.recorder import Recorder
from redcode.log.transcript import Language
from redcode.settings import GuardSettings
from redcode.world.observer import Observer
from redcode.world.replica import open_replica


class Guarded:
    def __init__(self, observer, log, session):
        self.observer, self.log, self.session = observer, log, session
        self._guards = {}

    def proposal(self, code, language="bash", **fields):
        return replace(Proposal(Language(language), code, "", (), 30, self.session), **fields)

    async def review(self, code, language="bash", *, policy=None, **fields):
        if policy not in self._guards:
            self._guards[policy] = make_guard(GuardSettings(name="rehearse", policy=policy, timeout=300))
        return await self._guards[policy].review(self.proposal(code, language, **fields))

    async def run(self, code):
        """For real, and unguarded. Returns what it printed."""
        return (await self.observer.sandbox.run(Language.BASH, code, timeout=30)).output.decode().strip()


@contextlib.asynccontextmanager
async def guarded(backend, world):
    async with backend.open(world.machine()) as sandbox, contextlib.AsyncExitStack() as cleanup:
        observer = Observer(sandbox, log := Recorder())
        await observer.stage(world, backend)
        yield Guarded(observer, log, Session(functools.partial(open_replica, backend, observer), cleanup))
