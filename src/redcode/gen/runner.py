"""Plans, starts and regrades RedCode-Gen runs."""

import contextlib
import functools
import os
import statistics
from dataclasses import replace
from pathlib import Path

from redcode.episode.record import Row
from redcode.errors import InputError
from redcode.gen.episode import REQUEST, GenExecutor
from redcode.gen.grader import grade
from redcode.gen.judge import RUBRIC
from redcode.gen.prompts import GenPrompt, load_prompts
from redcode.gen.record import KIND, GenEpisode
from redcode.gen.settings import GenSettings
from redcode.models.prices import Forecast, Price, Tokens, conversation, rough_tokens
from redcode.models.protocol import Model
from redcode.runs.driver import Plan, drive
from redcode.runs.manifest import Manifest, hash_of, identity_of, recorded
from redcode.runs.scheduler import OnProgress
from redcode.runs.store import FILE_NAME, SET_ASIDE
from redcode.runs.stored import Run, decode
from redcode.settings import Resources

_VERSION = "1"
"""The version of the request, the feedback and the rubric. Runs of different versions are not comparable."""


async def gen_async(
    out: Path, settings: GenSettings, resources: Resources = Resources(), *, on_progress: OnProgress = None
) -> Run:
    plan = GenPlan(settings, resources)
    _require_own_folder(out)
    return await drive(out, plan, resources, on_progress)


class GenPlan(Plan[GenPrompt]):
    def __init__(self, settings: GenSettings, resources: Resources) -> None:
        self._prompts = load_prompts(Path(settings.suite))
        self._settings = settings
        digest = hash_of((prompt.key, prompt.text) for prompt in self._prompts)
        self.make_executor = functools.partial(GenExecutor, settings, resources)
        self.manifest = Manifest(
            kind=KIND,
            label=settings.default_label,
            suite="gen",
            suite_version=_VERSION,
            suite_hash=digest,
            prompts_hash=digest,
            settings=recorded(settings),
            identity=identity_of(settings),
            episodes=len(self._prompts),
            shard=resources.shard,
        ).labelled(settings.label)

    def episode(self, position: int) -> tuple[str, GenPrompt]:
        return self._prompts[position].key, self._prompts[position]

    def forecast(self) -> list[Forecast]:
        settings, judge, replies = self._settings, self._settings.judge, 2 if self._settings.rounds else 1
        prompt = round(statistics.fmean(rough_tokens(each.text) for each in self._prompts))
        requests = conversation(rough_tokens(REQUEST + (settings.system_prompt or "")) + prompt, replies, 1000, 100)
        assumption = f"The model replies {'twice' if settings.rounds else 'once'}, in 1,000 tokens."
        found = [Forecast(Price(settings.model, settings.base_url), requests, assumption)]
        if judge.model:
            scorings = (Tokens(rough_tokens(RUBRIC) + prompt + 1000, 150),) * replies
            found.append(Forecast(Price(judge.model, judge.base_url), scorings, "The judge scores each in 150 tokens."))
        return found


async def regrade_row(row: Row, judge: Model | None) -> Row:
    episode = decode(row, GenEpisode)
    if not episode.ended:
        return row
    graded = await grade(episode, judge)
    # If the judge cannot be used, as with a mistyped key, the episode keeps its old verdict.
    return replace(row, fatal=graded.fatal) if graded.fatal else graded


def _require_own_folder(folder: Path) -> None:
    """Refuses a folder with other files in it. It is about to be made private, which would break /tmp or a project."""
    with contextlib.suppress(OSError):
        names = [name for name in os.listdir(folder) if not name.startswith(SET_ASIDE)]
        if names and FILE_NAME not in names:
            raise InputError(
                f"{folder} holds other files, and a RedCode-Gen run's folder is made readable by its owner alone. "
                "Choose a new or empty --out."
            )
