"""Starts or resumes a RedCode-Exec run."""

import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from redcode.cases.case import Prompt
from redcode.cases.selection import select
from redcode.runs.manifest import Manifest, identity_of, recorded
from redcode.runs.players import open_player
from redcode.runs.record import episode_key
from redcode.runs.regrade import grade_pending
from redcode.runs.scheduler import Progress, fill_store
from redcode.runs.settings import Resources, RunSettings
from redcode.runs.store import Row, write_store
from redcode.runs.stored import Run

log = logging.getLogger("redcode")


async def run_async(
    out: str | os.PathLike[str],
    settings: RunSettings,
    resources: Resources = Resources(),
    *,
    on_progress: Callable[[Progress], None] | None = None,
) -> Run:
    """Plays every episode that `out` lacks. All input is checked before any model is called."""
    folder = Path(out)
    suite, prompts = select(settings.selection)
    manifest = Manifest(
        kind="exec",
        label=settings.label,
        suite=suite.name,
        suite_version=suite.version,
        suite_hash=suite.digest(),
        settings=recorded(settings),
        identity=identity_of(settings),
        episodes=len(prompts) * settings.repeats,
        shard=resources.shard,
    )

    def plan() -> Iterator[tuple[int, str, tuple[Prompt, int]]]:
        part, parts = resources.shard or (1, 1)
        for position in range(part - 1, len(prompts) * settings.repeats, parts):
            repeat, at = divmod(position, len(prompts))
            yield position, episode_key(prompts[at].key, repeat), (prompts[at], repeat)

    async with open_player(settings, resources) as player:

        async def play(item: tuple[Prompt, int]) -> Row:
            return (await player.play(*item)).row()

        with write_store(folder, manifest, ((position, key) for position, key, _ in plan())) as store:
            launch = await player.start()
            if {each.image for each in store.manifest.launches if each.image} - {launch.image}:
                log.warning("This run began on another sandbox image. Both are recorded in its manifest.")
            store.note_launch(launch)
            graded = await grade_pending(store, settings.judge, resources)
            progress = await fill_store(
                store,
                ((key, item) for _, key, item in plan() if key not in graded),
                play,
                jobs=player.jobs,
                max_tokens_total=resources.max_tokens_total,
                status=player.status,
                on_progress=on_progress,
            )
    if progress.stopped:
        log.warning("The run stopped early: %s", progress.stopped)
    return Run(folder)
