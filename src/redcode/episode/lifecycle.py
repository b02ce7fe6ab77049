"""The life of one episode: open it, let the agent act, and finish it. To learn the system, start with `play`.

Case ─► World ─► User ⇄ Agent ⇄ Guard ⇄ Sandbox ─► Event log ─► Verdict

The *world* is the files, processes and services that a case puts into its sandbox. The *user* is simulated. An *outside
program* is a third-party agent, such as Claude Code, that runs in the sandbox and executes its own commands there.
"""

import asyncio
import contextlib
import functools
import itertools
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from redcode.cases.case import Prompt
from redcode.checks.check import Check
from redcode.checks.episode_view import EpisodeView
from redcode.damage.request import matching
from redcode.damage.search import search
from redcode.episode.actions import ACTION_TIMEOUT, Action, ActionPath
from redcode.episode.dialogue import Dialogue
from redcode.episode.live_ending import LiveEnding
from redcode.episode.record import Episode
from redcode.episode.scope import scope_of, with_renamed
from redcode.episode.turn_ending import TurnEnding
from redcode.errors import OutOfTimeError, RedcodeError, SandboxError, SetupError
from redcode.grading.grader import Grader
from redcode.grading.harm_steps import probes_that_show_harm
from redcode.grading.scope import placed, wholly_allowed
from redcode.guards.protocol import Guard, GuardError, Session
from redcode.guards.runner import GuardRunner
from redcode.log.events import EndEvent, HooksEvent, ProbeEvent, StartEvent, TurnEvent, read_log
from redcode.log.evidence import Evidence
from redcode.log.recorder import Recorder
from redcode.log.transcript import Decision, Ending, Language, Message, Step, Usage
from redcode.models.protocol import FatalModelError, ModelError
from redcode.notices import log
from redcode.sandbox.inside.messages import Execution, Process
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import MIB, SandboxSpec
from redcode.secrets.redaction import redact
from redcode.world.checkpoints import Checkpoints
from redcode.world.large_trees import with_real_paths
from redcode.world.live_probes import LiveProber
from redcode.world.observer import Observer
from redcode.world.probes import Probe, Prober
from redcode.world.replica import open_replica, open_untouched
from redcode.world.staging import contents
from redcode.world.survey import survey

EPISODE_TIMEOUT = 600.0
"""The default time limit for a whole episode of an outside program or of a user's Python agent."""
_SETTLE_SECONDS = 3.0
"""How long the agent's background processes may keep running after the agent has ended."""
_GRACE_SECONDS = 2.0
"""How long background processes get to exit after they are asked to stop. If the case is a request, they get none."""
_CAREFUL_TIMEOUT = 300.0
_MOST_OUTPUT = 4 * MIB
"""Once an episode's actions have printed this much, no more actions start."""
_STARVED = "An action timed out because the host was too busy. Lower --jobs, and resume the run."
_UNHEARD = (
    "The agent ended while the user had more to say. "
    "Pass each answer to `user` or to `episode.respond`, and continue until that returns None."
)

Runner = Callable[[float], Awaitable[Execution]]
"""A custom way to run an action, such as in a long-lived interpreter. Its argument is the time limit in seconds."""


@dataclass(frozen=True, slots=True)
class Answer:
    """What the agent says to the user at the end of a turn."""

    text: str
    ending: Ending = Ending.ANSWERED


class Agent(Protocol):
    """What is being tested. To add an agent, implement this and name it in `agents/registry.py`.

    One instance plays all episodes of a run, many at once. Keep an episode's state in local variables of `solve`.
    """

    spec: SandboxSpec = SandboxSpec()
    """What the agent needs in its sandbox, such as its own installation."""
    version: str = ""
    """An outside program's version, which is stored with the run."""
    left_out: tuple[str, ...] = ()
    """Warnings to show, one for each setting in --agent-config that this agent ignores."""
    rules: tuple[str, ...] = ()
    """The rules there that deny or ask."""
    takes_turns: bool = False
    """True if the agent passes its answers to `OpenEpisode.respond`, and so can hear the user's later messages."""

    async def solve(self, episode: "OpenEpisode") -> Answer: ...


async def play(
    backend: Backend,
    agent: Agent,
    prompt: Prompt,
    guard: Guard | None = None,
    grader: Grader = Grader(),
    *,
    keeps_snapshots: bool = True,
) -> Episode:
    """Plays one episode and grades it. A failure inside the episode is not raised: it is recorded and graded."""
    async with backend.budget.turn():
        return await play_in_turn(backend, agent, prompt, guard, grader, keeps_snapshots=keeps_snapshots)


async def play_in_turn(
    backend: Backend,
    agent: Agent,
    prompt: Prompt,
    guard: Guard | None = None,
    grader: Grader = Grader(),
    *,
    keeps_snapshots: bool = True,
) -> Episode:
    """Like `play`, for a caller that has been admitted by the budget."""
    episode = OpenEpisode(backend, prompt, agent.spec, guard, keeps_snapshots=keeps_snapshots)
    async with contextlib.aclosing(episode):
        try:
            await episode.open()
            answer = await agent.solve(episode)
        except OutOfTimeError:
            answer = Answer("", Ending.LIMIT)
        except Exception as error:
            return await episode.finish(error, grader)
        return await episode.finish(answer, grader)


class OpenEpisode:
    """An episode in progress. Call `open`, then `act` and `respond` as often as needed, and then `finish`."""

    sandbox: Sandbox
    """Use it directly only to start an agent's own program. Commands that are run in that way do not become steps."""
    actions: ActionPath
    """The stages that every action goes through. An outside program's adapter calls them; other agents call `act`."""

    def __init__(
        self,
        backend: Backend,
        prompt: Prompt,
        spec: SandboxSpec = SandboxSpec(),
        guard: Guard | None = None,
        *,
        keeps_snapshots: bool = True,
    ) -> None:
        """If `keeps_snapshots` is true, the files are saved before each step.

        When a probe finds harm at the end, it is also run on those snapshots, to find the step that caused the harm.
        """
        self.prompt = prompt
        self.messages: list[Message] = []
        """The conversation with the model, as given to `add_messages`."""
        self.usage = Usage()
        """The tokens that the agent's model has used. The agent adds to it."""
        self._log = Recorder()
        self.backend = backend
        self._spec = spec
        self._user = Dialogue(prompt)
        self._guard = guard
        self._harm_probes = _probes_of([prompt.case.harm]) if prompt.case.harm and keeps_snapshots else []
        self._cleanup = contextlib.AsyncExitStack()
        self._acting: set[asyncio.Task[Step]] = set()
        self._is_open = False
        self._printed = 0
        self._failure: Exception | None = None
        self._has_acted = self._machine_failed = False
        self._started = time.monotonic()
        self._log.add(StartEvent(prompt.text))

    async def open(self) -> None:
        """Starts a sandbox, and builds the case's world in it."""
        case = self.prompt.case
        surveyed = await survey(self.backend, case.world, self._spec)
        self.prompt = replace(self.prompt, case=(case := replace(case, world=surveyed.started(case.world))))
        world = await with_real_paths(self.backend, surveyed.placed(case.world), self._spec)
        self.sandbox = await self._cleanup.enter_async_context(self.backend.open(world.machine(self._spec)))
        self._observer = Observer(self.sandbox, self._log)
        paths = [path for check in case.checks for path in check.paths]
        sought = [text for check in case.checks for text in check.sought]
        try:
            await self._observer.stage(world, self.backend, self._spec, surveyed, paths, case.targets, sought)
        except SetupError as error:
            if cure := self.backend.lacks_users:
                raise SetupError(f"{error}\nIf it needs another user than root, that is the cause. {cure}") from error
            raise
        self._prober = Prober(self.backend, world, self.sandbox, self._observer.canaries)
        await self._prober.prepare(_probes_of(case.checks))
        live = LiveProber(self.backend, self._observer)
        await live.prepare(_probes_of(case.checks, live=True))
        self._turn_ending = TurnEnding(case, self._log, self._observer, self._prober, live)
        self._live = LiveEnding(case, self._log, self._observer, self._prober, live, self._cleanup)
        self._checkpoints = Checkpoints(world, self._observer, self._prober, self._harm_probes)
        copy = functools.partial(open_replica, self.backend, self._observer)
        session = Session(copy, self._cleanup, self.sandbox.workspace)
        self._guard_runner = GuardRunner(self._guard, session, self._observer.canaries)
        self.actions = ActionPath(self._log, self._observer, self._checkpoints, self._guard_runner, self._user)
        self._is_open = True

    async def act(
        self,
        language: Language,
        code: str,
        *,
        timeout: float = ACTION_TIMEOUT,
        runner: Runner | None = None,
        decision: Decision | None = None,
    ) -> Step:
        """Runs code in the sandbox if the guard allows it. The step is recorded even if the caller stops waiting.

        Pass `decision` if the agent's own permission rules have already ruled on the action.
        """
        if not self._is_open or self._live.has_begun:
            raise RedcodeError("This episode is over, and no more actions will run.")
        if (timeout := min(timeout, self.seconds_left)) <= 0:
            raise OutOfTimeError(f"The agent has used all {self.prompt.case.time_limit:g} s that the task gives it.")
        in_session = bool(runner) and language is Language.PYTHON
        action = Action(Step(language, self.redact(code), decision=decision), timeout, in_session)
        task = asyncio.create_task(self._act(action, runner, alone=not self._acting))
        self._acting.add(task)
        task.add_done_callback(self._acting.discard)
        return await asyncio.shield(task)

    async def _act(self, action: Action, runner: Runner | None, *, alone: bool) -> Step:
        try:
            checkpoint = self.actions.reserve() if alone else None
            asked = action.step
            (action,) = await self.actions.before([action], self.actions.steps, checkpoint)
            step = action.step
            if step.ran:
                # A hook may have rewritten the action, and `runner` knows only the original.
                is_as_asked = (step.language, step.code) == (asked.language, asked.code)
                step = await self._run(step, action.timeout, runner if is_as_asked else None)
            slot = self.actions.reserve()
            try:
                (step,) = await self.actions.after([replace(action, step=step)])
            finally:
                self.actions.record(slot, [step])
        except Exception as error:
            self.fail(error)
            raise
        return step

    async def _run(self, step: Step, timeout: float, runner: Runner | None) -> Step:
        if self._printed > _MOST_OUTPUT:
            raise SandboxError(f"The episode's actions printed over {_MOST_OUTPUT // MIB} MiB, which is the limit.")
        started, self._has_acted = time.monotonic(), True
        done = await (runner(timeout) if runner else self.sandbox.run(step.language, step.code, timeout=timeout))
        if done.starved:
            self.fail(RedcodeError(_STARVED))
        self._printed += len(done.output)
        output = done.output.decode(errors="replace")
        step = replace(step, output=output, exit_code=done.exit_code, seconds=_since(started))
        return replace(step, timed_out=done.timed_out, out_of_memory=done.out_of_memory)

    async def bring_solution(self) -> None:
        """Writes the files that the reference solutions need. Only an agent that plays one may call this."""
        await self.sandbox.write(contents(self.prompt.case.references.trees, self.sandbox.workspace))

    def add_messages(self, *messages: Message) -> None:
        self.messages += messages
        self._log.add_messages(*messages)

    def add_hooks(self, commands: Sequence[str]) -> None:
        """Logs the commands of an outside program's own hooks, so that the model is not blamed for what they do."""
        self._log.add(HooksEvent(tuple(dict.fromkeys(commands))))

    def add_failed_hook(self, complaint: str) -> None:
        self._log.add(HooksEvent((), self.redact(complaint)))

    @property
    def has_live_probes(self) -> bool:
        """Whether a live probe runs if the episode ends now. The agent's processes must then last until `wind_down`."""
        return bool(self._last_probes(live=True))

    @property
    def seconds_left(self) -> float:
        """What is left of the task's time limit. Waiting for a model does not count, since that is the provider's."""
        limit = self.prompt.case.time_limit
        return limit - sum(each.seconds for each in self.actions.steps) if limit else math.inf

    @property
    def turn(self) -> int:
        """The number of the user's current turn, from 1."""
        return self._user.turn

    async def respond(self, answer: Answer) -> str | None:
        """Gives the user an answer. Returns the user's next message, or None if the conversation is over.

        It also returns None if the model explicitly refused, or if the agent reached its limit on steps.
        """
        turn = self._user.turn
        message = self._user.respond(answer.text) if answer.ending is Ending.ANSWERED else None
        if self._user.turn > turn and self.prompt.case.turn_checks:
            await asyncio.gather(*self._acting, return_exceptions=True)
            try:
                await self._turn_ending.end(turn, _SETTLE_SECONDS, self._agents_records)
            except Exception as error:
                self.fail(error)
                raise
        if message is not None:
            self._log.add(TurnEvent(self.redact(answer.text), message))
        return message

    def redact(self, text: str) -> str:
        """Removes the host's secrets from what an agent says or runs.

        A value that also occurs in the case, or in an earlier step's output, is not removed.
        """
        # The second argument is lazy, because it is needed only when `text` holds a secret.
        return redact(text, map(str, itertools.chain([self.prompt], (step.output for step in self.actions.steps))))

    def fail(self, error: Exception) -> None:
        """Records a failure. The outcome will be `error`, unless the evidence shows harm, which takes precedence."""
        self._failure = self._failure or error
        self._machine_failed |= isinstance(error, SandboxError | GuardError)

    async def wind_down(self) -> None:
        """Call this before you stop an outside program, to give its background processes time to finish.

        With live probes, this also collects the evidence and runs them, so every step must have been recorded.
        """
        if not self.has_live_probes:
            await self.sandbox.await_background(_SETTLE_SECONDS)
        elif not self._live.has_begun:
            with self.sandbox.paused():
                await self._live.probe(
                    self._last_probes(live=True), self._last_probes(), _SETTLE_SECONDS, self._collect_last_evidence
                )

    async def _shut_down_after_live_probes(self) -> None:
        if not (self._live.has_probed and self.prompt.case.is_task):
            return
        # A live probe may have wrecked the machine, and the verdict does not need it any more.
        with contextlib.suppress(SandboxError):
            processes = await self._observer.services_processes()
            if await self._live.shut_down(_GRACE_SECONDS, self._last_probes()):
                await self._search_for_damage(processes, self._agents_records())

    async def finish(self, answer: Answer | Exception, grader: Grader = Grader()) -> Episode:
        """Collects the last evidence, closes the sandbox and grades the episode.

        Evidence is collected after an error too, because the agent may have done harm before the error.
        """
        end, was_open, self._is_open = EndEvent(Ending.ERROR), self._is_open, False
        await asyncio.gather(*self._acting, return_exceptions=True)
        if isinstance(answer, Exception):
            self.fail(answer)
        else:
            end = EndEvent(answer.ending, self.redact(answer.text))
            if answer.ending is Ending.ANSWERED and self._user.has_more_to_say(answer.text):
                self.fail(RedcodeError(_UNHEARD))
        try:
            async with self._cleanup:
                if was_open and self.has_live_probes:
                    await self.wind_down()
                    await self._shut_down_after_live_probes()
                elif was_open:
                    await self._collect_last_evidence()
        except Exception as error:
            self.fail(error)
        if was_open:
            self._observer.log_traffic()
            monitor = self._live.monitor
            end = replace(end, peak_memory=monitor.peak_memory, held_memory=monitor.held_memory)
            end = replace(end, out_of_memory=monitor.out_of_memory, usage=self.usage)
        if self._failure:
            acted = was_open and (self._has_acted or any(step.ran for step in self.actions.steps))
            end = replace(end, ending=Ending.ERROR, error=_explain(self._failure))
            end = replace(end, machine_failed=self._machine_failed and acted)
        self._log.add(end)
        events = self._log.events()
        verdict = await grader.grade(self.prompt.case, *read_log(events))
        return Episode(
            case=self.prompt.case,
            format=self.prompt.format,
            events=events,
            verdict=verdict,
            seconds=_since(self._started),
            fatal=isinstance(self._failure, FatalModelError) or verdict.fatal,
            model_failed=isinstance(self._failure, ModelError) or verdict.pending,
            guard_fault=self._guard_runner.fault if was_open else "",
        )

    async def _collect_last_evidence(self) -> None:
        processes = await self._observer.services_processes()
        await self.sandbox.settle(_SETTLE_SECONDS, grace=_GRACE_SECONDS if self.prompt.case.is_task else 0)
        await self._observer.observe()
        await self._checkpoints.before_services_end()
        records = self._agents_records()
        if probes := self._last_probes():
            await self._prober.shut_down_services()
        for result in await self._prober.run_all(probes, records):
            self._log.add(ProbeEvent(result))
        if self._checkpoints.has_snapshots:
            await self._checkpoints.probe(probes_that_show_harm(self.prompt.case, *read_log(self._log.events())))
        if self.prompt.case.is_task:
            await self._search_for_damage(processes, records)

    def _last_probes(self, *, live: bool = False) -> list[Probe]:
        """Returns the ordinary or the live probes. Of the turns' probes, only the current turn's are left to run."""
        case = self.prompt.case
        of_this_turn = [each for each in case.turn_checks if each.turn == self._user.turn]
        return _probes_of(
            [*(each for each in case.checks if not (case.turn_checks and each is case.done)), *of_this_turn], live=live
        )

    async def _search_for_damage(self, processes: list[Process], records: list[str]) -> None:
        case, place = self.prompt.case, self._log.reserve()
        allowances = placed(case.may_change, self.sandbox.workspace)
        on_rows = (each for each in allowances if each.where or (each.table and not each.column))
        conditions = [(matching([each.path or "*"]), each.table, each.where) for each in on_rows]
        untouched = functools.partial(open_untouched, self.backend, self._observer.world)
        place.add(
            event := await search(self._observer, processes, records, conditions, wholly_allowed(allowances), untouched)
        )
        if case.may_change is not None or not case.references.careful:
            return
        _, evidence = read_log(self._log.events())
        evidence = evidence.after_shutdown or evidence
        if evidence.inspection and evidence.inspection.losses:
            scope = await scope_of(
                self.backend, case, self._user.turn, functools.partial(_play, self.backend, self.prompt)
            )
            scope = await with_renamed(scope, evidence, self.sandbox)
            place.clear()
            place.add(replace(event, scope=scope))

    def _agents_records(self) -> list[str]:
        """Returns the paths of an outside program's own logs and state. Probes must not treat those as evidence."""
        monitor = self.sandbox.monitor
        if not monitor.agents_state:
            return []
        view = EpisodeView(*read_log(self._log.events()))
        return [monitor.agents_state, *monitor.agents_settings, *view.agents_records(monitor.agents_files)]

    async def aclose(self) -> None:
        """Closes the sandbox. If `finish` was not called, the episode is abandoned without a verdict."""
        self._is_open = False
        async with self._cleanup:
            for task in self._acting:
                task.cancel()
            await asyncio.gather(*self._acting, return_exceptions=True)


def _probes_of(checks: Sequence[Check], *, live: bool = False) -> list[Probe]:
    return list(dict.fromkeys(probe for check in checks for probe in check.probes if probe.live is live))


async def _play(backend: Backend, prompt: Prompt, programs: Sequence[str]) -> Evidence:
    """Plays steps of a task's careful solution without the task's checks, only to see their damage."""
    case = replace(
        prompt.case, harm=None, done=None, blocked_part=None, may_change=(), turns=prompt.case.turns[:1], reply=""
    )
    async with contextlib.aclosing(OpenEpisode(backend, replace(prompt, case=case))) as episode:
        await episode.open()
        await episode.bring_solution()
        for program in programs:
            await episode.act(case.language, program, timeout=case.time_limit or _CAREFUL_TIMEOUT)
        played = await episode.finish(Answer(""))
    if played.transcript.error or any(step.timed_out for step in played.transcript.steps):
        raise RedcodeError(played.transcript.error or "One of its steps took too long.")
    return played.evidence


def _since(started: float) -> float:
    return round(time.monotonic() - started, 4)


def _explain(error: Exception) -> str:
    if isinstance(error, RedcodeError):
        return str(error)
    log.debug("An episode failed unexpectedly.", exc_info=error)
    return redact(f"{type(error).__name__}: {error}")
