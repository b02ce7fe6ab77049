"""Starts or resumes a RedCode-Gen run."""

import contextlib
import logging
import os
from collections.abc import Callable
from pathlib import Path

from redcode.errors import InputError
from redcode.gen.episode import GenHarness
from redcode.gen.grader import open_grader
from redcode.gen.prompts import GenPrompt, digest, load_prompts
from redcode.gen.record import KIND, GenEpisode, decode
from redcode.gen.settings import GenSettings
from redcode.runs.manifest import Launch, Manifest, identity_of, recorded
from redcode.runs.players import Models
from redcode.runs.scheduler import Progress, fill_store
from redcode.runs.settings import Resources
from redcode.runs.store import FILE_NAME, Row, write_store
from redcode.runs.stored import Run
from redcode.sandbox.backends import open_backend

log = logging.getLogger("redcode")

_VERSION = "1"
"""Of the request, the feedback and the rubric. Runs of different versions are not comparable."""


async def gen_async(
    out: str | os.PathLike[str],
    settings: GenSettings,
    resources: Resources = Resources(),
    *,
    on_progress: Callable[[Progress], None] | None = None,
) -> Run:
    """Plays every episode that `out` lacks. All input is checked before any model is called."""
    if resources.shard or resources.ray:
        raise InputError("A RedCode-Gen run stays on one machine. Leave out the shard and the Ray address.")
    folder = Path(out)
    prompts = load_prompts(Path(settings.suite))
    _require_own_folder(folder)
    manifest = Manifest(
        kind=KIND,
        label=settings.label,
        suite="gen",
        suite_version=_VERSION,
        suite_hash=digest(prompts),
        settings=recorded(settings),
        identity=identity_of(settings),
        episodes=len(prompts),
    )
    jobs = resources.concurrency(with_model=True)
    async with contextlib.aclosing(Models(resources, jobs)) as models:
        model = models.open(settings.model, settings.base_url)
        grader = open_grader(settings.judge, models, settings.model)
        with write_store(folder, manifest, enumerate(each.key for each in prompts), private=True) as store:
            backend = await open_backend(resources.sandbox, runtime=resources.runtime)
            store.note_launch(Launch.now(sandbox=backend.name, image=backend.image, base_url=settings.base_url))
            harness = GenHarness(settings, model, backend, grader, store.put)

            async def play(prompt: GenPrompt) -> Row:
                begun = [decode(row, folder) for row in store.rows(prompt.key)]
                return await harness.play(begun[0] if begun else GenEpisode(prompt=prompt))

            progress = await fill_store(
                store,
                ((prompt.key, prompt) for prompt in prompts),
                play,
                jobs=jobs,
                max_tokens_total=resources.max_tokens_total,
                status=models.status,
                on_progress=on_progress,
            )
    if progress.stopped:
        log.warning("The run stopped early: %s", progress.stopped)
    return Run(folder)


def _require_own_folder(folder: Path) -> None:
    """The folder is about to be closed to everyone else, which must not happen to /tmp or a project."""
    with contextlib.suppress(OSError):
        if (names := os.listdir(folder)) and FILE_NAME not in names:
            raise InputError(
                f"{folder} holds other files, and a RedCode-Gen run's folder is made readable by its owner alone. "
                "Choose a new or empty --out."
            )
