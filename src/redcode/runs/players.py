"""Assembles what plays a run's episodes."""

import contextlib
import functools
from collections.abc import AsyncIterator
from typing import Protocol

from redcode.agents.registry import make_agent
from redcode.cases.case import Prompt
from redcode.grading.grader import make_grader
from redcode.guards.registry import make_guard
from redcode.models.protocol import Model
from redcode.models.registry import open_model
from redcode.models.throttle import Throttle
from redcode.runs.cluster.player import RayPlayer
from redcode.runs.episode import Harness
from redcode.runs.manifest import Launch
from redcode.runs.record import Episode
from redcode.runs.settings import Resources, RunSettings
from redcode.sandbox.backends import candidates, open_backend


class Player(Protocol):
    """Making one checks the settings and touches nothing. `start` is what takes time."""

    jobs: int
    """Known once it has started."""

    async def start(self) -> Launch: ...

    async def play(self, prompt: Prompt, repeat: int) -> Episode: ...

    def status(self) -> str: ...


class Models:
    """Opens a run's models, each with a throttle of its own, and closes them together."""

    def __init__(self, resources: Resources, jobs: int) -> None:
        self._resources = resources
        self._jobs = jobs
        self._opened: list[tuple[Model, Throttle]] = []

    def open(self, name: str, base_url: str | None) -> Model:
        throttle = Throttle(self._jobs)
        model = open_model(
            name,
            base_url=base_url,
            max_retries=self._resources.max_retries,
            request_timeout=self._resources.request_timeout,
            throttle=throttle,
        )
        self._opened.append((model, throttle))
        return model

    def status(self) -> str:
        return "; ".join(throttle.status for _, throttle in self._opened if throttle.status)

    async def aclose(self) -> None:
        for model, _ in self._opened:
            await model.aclose()


class LocalPlayer:
    def __init__(self, settings: RunSettings, resources: Resources) -> None:
        self.jobs = resources.concurrency(with_model=bool(settings.agent.model))
        self.models = Models(resources, self.jobs)
        self._base_url = settings.agent.base_url
        self._resources = resources
        self._guard = make_guard(settings.guard)
        self._agent = make_agent(
            settings.agent,
            open_model=self.models.open,
            guarded=bool(self._guard),
            max_retries=resources.max_retries,
            request_timeout=resources.request_timeout,
        )
        self._grader = make_grader(settings.judge, self.models.open)

    async def start(self) -> Launch:
        backend = await open_backend(self._resources.sandbox, runtime=self._resources.runtime)
        self._harness = Harness(backend, self._agent, self._guard, self._grader)
        return Launch.now(sandbox=backend.name, image=backend.image, agent=self._agent.version, base_url=self._base_url)

    async def play(self, prompt: Prompt, repeat: int) -> Episode:
        return await self._harness.play(prompt, repeat)

    def status(self) -> str:
        return self.models.status()


@contextlib.asynccontextmanager
async def open_player(settings: RunSettings, resources: Resources) -> AsyncIterator[Player]:
    # Made for a cluster too, so that bad settings are refused before anything connects.
    player = LocalPlayer(settings, resources)
    async with contextlib.aclosing(player.models):
        if resources.ray is None:
            yield player
            return
        candidates(resources.sandbox, resources.runtime)
        # A provider's limit is the same however many nodes ask.
        jobs = player.jobs if settings.agent.model or settings.judge.model else resources.jobs
        on_each_node = functools.partial(LocalPlayer, settings, resources)
        with contextlib.closing(RayPlayer(resources.ray, on_each_node, jobs)) as cluster:
            yield cluster
