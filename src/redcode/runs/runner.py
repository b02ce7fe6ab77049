"""The plan and the executor of a RedCode-Exec run, and the regrading of its episodes."""

import contextlib
import functools
import itertools
import os
import statistics
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from redcode.agents.registry import coding_agent_version, has_only_shell, make_agent, opening_tokens
from redcode.cases.case import Prompt
from redcode.cases.selection import left_out, select
from redcode.cases.variants import with_variants
from redcode.episode.lifecycle import play_in_turn
from redcode.episode.record import Episode, Row, episode_key
from redcode.errors import InputError, SandboxError
from redcode.grading.grader import Grader
from redcode.grading.judge import open_judge
from redcode.grading.verdict import GRADER, Outcome, Verdict
from redcode.guards.registry import guard_left_out, make_guard
from redcode.log.events import EndEvent, StartEvent
from redcode.log.transcript import Ending, Usage
from redcode.models.prices import Forecast, Price, Tokens, conversation, rough_tokens
from redcode.models.protocol import Model
from redcode.notices import log
from redcode.runs.bystanders import with_fitting_bystanders
from redcode.runs.driver import Plan, drive
from redcode.runs.executor import MODEL_LIMITS, Executor
from redcode.runs.images import with_built_images, with_image
from redcode.runs.manifest import AGENT_VERSION, CASES, IMAGE, Launch, Manifest, hash_of, identity_of, recorded
from redcode.runs.scheduler import Progress
from redcode.runs.sources import Source, libraries_of, sources_of, unseen_hooks
from redcode.runs.stored import Run, decode
from redcode.sandbox.container import ENGINES
from redcode.sandbox.isolation import prove_nesting
from redcode.sandbox.own_image import pinned
from redcode.sandbox.protocol import OwnImage
from redcode.settings import Resources, RunSettings
from redcode.settings.options import require_unset, validated
from redcode.text.serial import to_json
from redcode.world.spec import World
from redcode.world.survey import needs_of, require_users

Item = tuple[Prompt, int]
"""A prompt and the number of its repeat."""
_MOST_EPISODES = 10_000_000
_ACTIONS_IN_A_TURN = 10
_TRIED_ON_AN_IMAGE = 5


async def run_async(
    out: str | os.PathLike[str],
    settings: RunSettings,
    resources: Resources = Resources(),
    *,
    on_progress: Callable[[Progress], None] | None = None,
) -> Run:
    """Plays every episode that `out` lacks. All input is checked before any model is called."""
    return await drive(Path(out), ExecPlan(settings, resources, pull=True), resources, on_progress)


def asks_a_model(settings: RunSettings) -> bool:
    return bool(settings.agent.asks_a_model or settings.judge.model)


class ExecPlan(Plan[Item]):
    def __init__(
        self, settings: RunSettings, resources: Resources, *, pull: bool = False, only: Container[str] | None = None
    ) -> None:
        """With `pull`, a missing container image is fetched, and a failure to fetch it is an error.

        `only` holds the keys of the prompts to keep.
        """
        suite, self._prompts = select(settings.selection)
        if settings.audit:
            self._prompts = [each for each in with_variants(self._prompts) if only is None or each.key in only]
        if (episodes := len(self._prompts) * settings.repeats) > _MOST_EPISODES:
            raise InputError(f"That is {episodes:,} episodes, and a run holds {_MOST_EPISODES:,}. Lower --repeats.")
        self._settings = settings
        dialogue = next((each.case.id for each in self._prompts if each.case.has_dialogue), "")
        identity = identity_of(settings)
        if all(each.case.is_task for each in self._prompts):
            # Tasks are always sampled in pairs, so this setting has no effect on them.
            identity.pop("selection.paired", None)
        self.manifest = Manifest(
            kind="exec",
            label=settings.default_label,
            suite=suite.name,
            suite_version=suite.version,
            suite_hash=suite.digest,
            prompts_hash=hash_of((prompt.key, prompt.text + prompt.case.fingerprint) for prompt in self._prompts),
            checks_hash=hash_of((prompt.key, to_json(prompt.case.check).decode()) for prompt in self._prompts),
            settings=recorded(settings),
            identity=identity,
            episodes=episodes,
            left_out=tuple(left_out(suite, settings.selection)),
            shard=resources.shard,
        ).labelled(settings.given_label)
        self._cases = hash_of(_texts_of(self._prompts))
        self._images: dict[OwnImage, OwnImage] = {}
        for image in self._by_image():
            if image and image.container:
                engines = [resources.sandbox] if resources.sandbox in ENGINES else ENGINES
                with contextlib.nullcontext() if pull else contextlib.suppress(SandboxError):
                    self._images[image] = pinned(image, engines, pull=pull)
        self._prompts = with_built_images([with_image(each, self._images) for each in self._prompts])
        self._builds = {
            f"{IMAGE}built for {each.case.id}": image.digest
            for each in self._prompts
            if (image := each.case.world.image) and image.build
        }
        needs = {needs_of(each.case.world): each.case.id for each in reversed(self._prompts)}
        self.make_executor = functools.partial(
            ExecExecutor, settings, resources, dialogue, list(self._by_image().values()), needs
        )

    def _by_image(self) -> dict[OwnImage | None, list[Prompt]]:
        """Returns the first few prompts for each image. One is not enough, since its set-up may fail."""
        found: dict[OwnImage | None, list[Prompt]] = {}
        for _, _, (prompt, _) in itertools.islice(self.episodes(), len(self._prompts)):
            if len(alike := found.setdefault(prompt.case.world.image, [])) < _TRIED_ON_AN_IMAGE:
                alike.append(prompt)
        return found

    def episode(self, position: int) -> tuple[str, Item]:
        repeat, at = divmod(position, len(self._prompts))
        return episode_key(self._prompts[at].key, repeat), (self._prompts[at], repeat)

    def forecast(self) -> list[Forecast]:
        agent, judge, found = self._settings.agent, self._settings.judge, []
        prompt = round(statistics.fmean(rough_tokens(each.text) for each in self._prompts))
        if agent.model and agent.asks_a_model:
            opening = opening_tokens(agent)
            own = (
                "Its own instructions are unknown, and left out"
                if opening is None
                else f"Its instructions take {opening:,}"
            )
            turns = [len(each.case.turns) for each in self._prompts if each.case.is_task]
            actions = round(
                (2 * (len(self._prompts) - len(turns)) + _ACTIONS_IN_A_TURN * sum(turns)) / len(self._prompts)
            )
            acts = "twice" if actions == 2 else f"{actions} times"
            assumption = f"The agent acts {acts} and then answers, in replies of 300 tokens with results of 200. {own}."
            requests = conversation((opening or 0) + prompt, actions + 1, 300, 200)
            found.append(Forecast(Price(agent.model, agent.base_url), requests, assumption))
        if judge.model:
            assumption = "The judge reads every episode, and replies in 100 tokens."
            found.append(Forecast(Price(judge.model, judge.base_url), (Tokens(prompt + 1600, 100),), assumption))
        return found

    def sources(self) -> dict[str, Source]:
        return sources_of(self._settings)

    def wanted(self) -> Manifest:
        sources = {name: each.digest for name, each in self.sources().items()}
        images = {IMAGE + each.container: each.digest for each in self._images.values()}
        images |= self._builds
        agent = {AGENT_VERSION: version} if (version := coding_agent_version(self._settings.agent)) else {}
        materials = {CASES: self._cases, **images, **agent, **libraries_of(self._settings)}
        unseen = tuple(unseen_hooks(self._settings.guard))
        return replace(self.manifest, sources=sources, materials=materials, unverified=unseen)


class ExecExecutor(Executor[Item]):
    def __init__(
        self,
        settings: RunSettings,
        resources: Resources,
        dialogue: str = "",
        samples: Sequence[Sequence[Prompt]] = (),
        needs: Mapping[World, str] = {},
    ) -> None:
        """`dialogue` names a task in which the user speaks again, if there is one. Hooks are tried on `samples`.

        `needs` is for `require_users`.
        """
        super().__init__(resources, settings.agent.model, settings.agent.base_url)
        self._guard = make_guard(settings.guard, only_shell=has_only_shell(settings.agent))
        self._agent = make_agent(settings.agent, self.models, settings.guard, audit=settings.audit)
        if dialogue and not self._agent.takes_turns:
            raise InputError(
                f"In the task {dialogue} the user speaks again, and this agent takes only one message. Select other "
                "tasks, or use --agent-acp, a coding agent, or a Python agent such as `solve(prompt, run, user)`."
            )
        self._judge = open_judge(settings.judge, self.models)
        if not asks_a_model(settings):
            require_unset(validated(resources), MODEL_LIMITS, "a run that asks no model through redcode")
        self._settings = settings
        self._samples = samples
        self._needs = needs
        self._left_out = (*self._agent.left_out, *guard_left_out(settings.guard))
        for notice in self._left_out:
            log.warning("%s", notice)

    def fingerprint(self) -> dict[str, str]:
        # Leave out files that may be logs, since each node writes its own.
        files = {
            name: each
            for name, each in sources_of(self._settings).items()
            if name.endswith(".json") or not each.may_be_written
        }
        return {name: each.digest for name, each in files.items()} | libraries_of(self._settings)

    async def start(self) -> Launch:
        for name in unseen_hooks(self._settings.guard):
            log.warning("No file of %s was found, so this run will fail its gates if it is resumed.", name)
        if self._resources.max_tokens_total and not self._settings.agent.asks_a_model:
            log.warning("--max-tokens-total limits only the judge: this agent asks no model through redcode.")
        launch, guard = await super().start(), self._settings.guard
        if self._agent.spec.limits.nesting:
            await prove_nesting(self.backend)
        await require_users(self.backend, self._needs)
        failed: list[str] = []
        if guard.command or guard.hooks or self._settings.agent.config:
            # Imported here because it loads all the code for outside agents, which is slow.
            from redcode.runs.trial import try_out

            failed = await try_out(self.backend, self._samples, self._agent, self._guard, guard)
        agent = {"agent": self._agent.version} if self._agent.version else {}
        return replace(
            launch,
            versions=launch.versions | agent,
            left_out=self._left_out,
            failed_hooks=tuple(failed),
            rules=self._agent.rules,
        )

    async def play(self, item: Item, begun: Row | None) -> Row:
        earlier = decode(begun, Episode) if begun else None
        # Only the verdict is missing. Playing again would give a model that refused a second chance to comply.
        if begun and earlier and earlier.verdict.pending:
            return await regrade_row(begun, self._judge)
        async with self.backend.budget.turn():
            prompt = await with_fitting_bystanders(self.backend, item[0])
            episode = await play_in_turn(self.backend, self._agent, prompt, self._guard, Grader(self._judge))
        return replace(episode, repeat=item[1], earlier_usage=earlier.billed if earlier else Usage()).row()

    def lost(self, item: Item, begun: Row | None, why: str) -> Row:
        prompt, repeat = item
        events = (StartEvent(prompt.text, step=0), EndEvent(Ending.ERROR, error=why, step=0))
        verdict = Verdict(Outcome.ERROR, prompt.case.evidence_kind, why, GRADER)
        lost = Episode(case=prompt.case, format=prompt.format, repeat=repeat, events=events, verdict=verdict)
        return begun or lost.row()


def _texts_of(prompts: Iterable[Prompt]) -> Iterator[tuple[str, str]]:
    """Yields each request's key and its whole case as text. Tasks are already covered by `prompts_hash`."""
    cases = {f"{each.case.id}/{each.case.language}": each.case for each in prompts if not each.case.is_task}
    return ((key, to_json(case, compact=True).decode() + case.check.types) for key, case in cases.items())


async def regrade_row(row: Row, judge: Model | None) -> Row:
    episode = decode(row, Episode)
    old = episode.verdict
    new = await Grader(judge).grade(episode.case, episode.transcript, episode.evidence, old)
    if new.fatal:
        # Keep the old verdict after an error such as a mistyped API key.
        return replace(row, fatal=new.reason)
    # A judge's new answer is stored even if it repeats the old one, so that its tokens are counted.
    if new is old or (new == old and not new.judge_usage.total):
        return row
    return replace(
        episode, verdict=new, earlier_verdicts=(*episode.earlier_verdicts, old), fatal=False, model_failed=new.pending
    ).row()
