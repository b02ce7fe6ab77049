"""What plays a run's episodes on one machine. RedCode-Exec and RedCode-Gen have one each."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

from redcode.episode.record import Row
from redcode.models.registry import Models
from redcode.runs.manifest import Launch
from redcode.sandbox.backends import open_backend
from redcode.settings import Resources

T = TypeVar("T")
MODEL_LIMITS = ("max_retries", "request_timeout", "max_tokens_total")
"""The fields of `Resources` that are about requests to a model."""


class Executor(ABC, Generic[T]):
    """Making one checks the settings and touches nothing. `start` is what takes time."""

    agent_version = ""

    def __init__(self, resources: Resources, model: str | None, base_url: str | None) -> None:
        self.jobs = resources.concurrency(with_model=bool(model))
        self.models = Models(resources)
        self.status: Callable[[], str] = self.models.status
        self._resources = resources
        self._base_url = base_url

    def fingerprint(self) -> dict[str, str]:
        """What must be the same on every machine that plays the run."""
        return {}

    async def start(self) -> Launch:
        self.backend = backend = await open_backend(self._resources)
        return Launch.now(
            self.models.prices,
            sandbox=backend.name,
            image=backend.image,
            agent=self.agent_version,
            base_url=self._base_url,
        )

    @abstractmethod
    async def play(self, item: T, begun: Row | None) -> Row:
        """`begun` is the episode's stored `error`, if it has one. A `partial` row is stored, and comes back so."""

    @abstractmethod
    def lost(self, item: T, begun: Row | None, why: str) -> Row:
        """The `error` of an episode that no machine could finish."""
