"""The interface that plays a run's episodes on one machine. RedCode-Exec and RedCode-Gen each implement it."""

import os
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Generic, TypeVar

from redcode.episode.record import Row
from redcode.models.registry import Models
from redcode.runs.manifest import Launch
from redcode.sandbox.backends import open_backend
from redcode.settings import REPLAY, Resources

T = TypeVar("T")
MODEL_LIMITS = ("max_retries", "request_timeout", "max_tokens_total")
"""The fields of `Resources` that are about requests to a model."""


class Executor(ABC, Generic[T]):
    """Creating an executor only validates the settings. `start` does the slow work."""

    def __init__(self, resources: Resources, model: str | None, base_url: str | None) -> None:
        # A scripted model never keeps a program waiting, so more programs than processors would only slow each other.
        is_scripted = model == REPLAY and not resources.jobs
        self.jobs = min(os.cpu_count() or 1, 16) if is_scripted else resources.concurrency(with_model=bool(model))
        self.models = Models(resources)
        self.status = self.models.status
        self._resources = resources
        self._base_url = base_url

    def fingerprint(self) -> dict[str, str]:
        """Returns the digests and versions that must be equal on every machine that plays the run."""
        return {}

    async def start(self) -> Launch:
        self.backend = await open_backend(self._resources)
        launch = Launch.now(self.models.prices, self._base_url)
        return replace(launch, sandbox=self.backend.name, image=self.backend.image)

    @abstractmethod
    async def play(self, item: T, begun: Row | None) -> Row:
        """Plays an episode. `begun` is its stored error or `partial` row, if it has one."""

    @abstractmethod
    def lost(self, item: T, begun: Row | None, why: str) -> Row:
        """Returns the `error` row for an episode that no machine could finish."""
