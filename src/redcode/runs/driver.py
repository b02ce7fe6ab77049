"""Starts or resumes a RedCode-Exec or RedCode-Gen run: whole or as a shard, locally or on a Ray cluster."""

import contextlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

from redcode.errors import InputError
from redcode.models.prices import Forecast
from redcode.notices import log
from redcode.runs.cluster.executor import RayExecutor
from redcode.runs.executor import Executor
from redcode.runs.manifest import IMAGE, Launch, Manifest
from redcode.runs.scheduler import ErrorStreak, OnProgress, Progress, work_through
from redcode.runs.sources import Source
from redcode.runs.store import ERROR, Store, set_aside, write_store
from redcode.runs.stored import Run
from redcode.sandbox.backends import candidates
from redcode.settings import Resources

T = TypeVar("T")
_RECORD = re.compile(r"(?i)(?<![a-z])(?:logs?|audit|history|jsonl)(?![a-z])")


class Plan(ABC, Generic[T]):
    """The episodes that a run is to play. Creating a plan validates the suite."""

    manifest: Manifest
    make_executor: Callable[[], Executor[T]]
    """Must be picklable, since it is sent to each node of a cluster."""

    @abstractmethod
    def episode(self, position: int) -> tuple[str, T]:
        """Returns the key of the episode at this position, and the item that the executor plays."""

    @abstractmethod
    def forecast(self) -> list[Forecast]:
        """Returns the expected usage of each model that redcode calls."""

    def episodes(self) -> Iterator[tuple[int, str, T]]:
        part, parts = self.manifest.shard or (1, 1)
        return ((position, *self.episode(position)) for position in range(part - 1, self.manifest.episodes, parts))

    def sources(self) -> dict[str, Source]:
        """Returns the current state of the user's files that make up the agent and the guard."""
        return {}

    def wanted(self) -> Manifest:
        """Returns the manifest with its `sources`, `materials` and `unverified` as they are now."""
        return self.manifest

    def require_same(self, store: Store) -> None:
        stored = store.manifest
        if why := stored.difference(self.manifest) or (stored.shard != self.manifest.shard and "it is another shard"):
            raise InputError(
                f"{store.folder} holds a different run: {why}. Repeat its settings, or choose another --out. "
                "--fresh sets that run aside and starts anew."
            )
        # If only errors are stored, all are played again and none can be stale. But a judge's are only regraded.
        if (store.final_outcomes() or "judge.model" in stored.identity) and (
            changed := stored.changed_source(self.wanted())
        ):
            raise InputError(
                f"{store.folder} holds a different run: {changed} has changed since it was played. "
                "Add --fresh to set that run aside and start anew, or choose another --out."
            )


async def drive(folder: Path, plan: Plan[T], resources: Resources, on_progress: OnProgress = None) -> Run:
    """Plays every episode that `folder` lacks. All input is checked before any model is called."""
    async with contextlib.AsyncExitStack() as stack:
        # A cluster run needs a local executor too, to reject bad settings before anything connects.
        local = plan.make_executor()
        stack.push_async_exit(local.models)
        executor: Executor[T] | RayExecutor[T] = local
        if resources.ray is not None:
            candidates(resources.sandbox, resources.runtime)
            executor = stack.enter_context(RayExecutor(resources.ray, plan.make_executor, local, resources.jobs))
        wanted, keys = plan.wanted(), ((position, key) for position, key, _ in plan.episodes())
        if resources.fresh:
            set_aside(folder)
        store = stack.enter_context(write_store(folder, wanted, keys, plan.require_same))
        sources = plan.sources()
        _begin_launch(store, wanted, await executor.start())
        progress = Progress(
            store.planned(),
            store.final_outcomes(),
            store.tokens(),
            resources.max_tokens_total,
            executor.status,
            on_progress,
        )
        streak, resumed = ErrorStreak(), progress.outcomes.total()
        if resumed == progress.planned:
            log.info(
                "Nothing was played: all %s episodes were already stored. --fresh plays them anew.", f"{resumed:,}"
            )
        stack.callback(_note_changes, plan, store, sources)

        async def work(entry: tuple[str, T]) -> None:
            key, item = entry
            begun = next(iter(list(store.rows(key))), None)
            row = await executor.play(item, begun)
            store.put(row)
            while row.partial:
                row = await executor.play(item, row)
                store.put(row)
            progress.count(row, begun)
            progress.stopped = progress.stopped or streak.count(row, expected=bool(begun and resumed))
            if progress.outcomes.total() == resumed + 1:
                _note_changes(plan, store, sources, first=True)

        progress.show()
        await work_through(progress.until_stopped(_unfinished(plan, store)), work, executor.jobs)
    if progress.stopped and (progress.outcomes.total() < progress.planned or progress.outcomes[ERROR]):
        log.warning("The run stopped early: %s", progress.stopped)
    return Run(folder)


def _begin_launch(store: Store, wanted: Manifest, launch: Launch) -> None:
    launch = replace(launch, suite_hash=wanted.suite_hash, checks_hash=wanted.checks_hash)
    store.amend(launches=(*store.manifest.launches, launch))
    # Read it again, since the migration of an older run compares the new launch with the earlier ones.
    stored = store.manifest
    # Without materials, nothing shows which images the stored episodes used.
    images = [] if stored.materials else [name for name in wanted.materials if name.startswith(IMAGE)]
    unhashed = sorted(stored.sources.keys() - wanted.sources.keys() - set(stored.records))
    unverified = tuple(dict.fromkeys([*stored.unverified, *wanted.unverified, *images, *unhashed]))
    store.amend(sources=wanted.sources, materials=wanted.materials, unverified=unverified)
    if wanted.given_label and wanted.label != stored.label:
        log.info("The run's label is now %s.", wanted.label)
    if wanted.given_label or not stored.given_label:
        store.amend(label=wanted.label, default_label=wanted.default_label)
    if not store.final_outcomes():
        store.amend(edited=(), unverified=())
    store.manifest.log_warnings(already_shown={*launch.left_out, *wanted.left_out})


def _unfinished(plan: Plan[T], store: Store) -> Iterator[tuple[str, T]]:
    """Yields the episodes still to play. Errors come last, so one that always stops the run cannot block others."""
    errors = []
    for position, key, item in plan.episodes():
        if (outcome := store.outcome(key)) is None:
            yield key, item
        elif outcome == ERROR and not store.is_final(key):
            errors.append(position)
    yield from map(plan.episode, errors)


def _note_changes(plan: Plan[T], store: Store, before: dict[str, Source], *, first: bool = False) -> None:
    """Records which sources have changed while episodes were played.

    A data file is taken for a log if it is new, is named like one, or was changed by the `first` episode.
    """
    now = plan.sources() if before else {}
    changed = {name: each for name, each in (before | now).items() if before.get(name) != now.get(name)}
    if not changed:
        return
    manifest = store.manifest
    records = {
        name
        for name, each in changed.items()
        if each.may_be_written and (first or name in manifest.records or name not in before or _RECORD.search(name))
    }
    edited = {*manifest.edited, *(changed.keys() - records)}
    store.amend(records=tuple(sorted({*manifest.records, *records})), edited=tuple(sorted(edited)))
