"""One episode: open it, act in it, finish it. To learn the system, start here.

Case ─► World ─► Agent ⇄ Guard ⇄ Sandbox ─► Event log ─► Verdict
"""

import asyncio
import contextlib
import functools
import itertools
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from redcode.cases.case import Prompt
from redcode.checks.episode_view import EpisodeView
from redcode.episode.dialogue import Dialogue
from redcode.episode.record import Episode
from redcode.errors import RedcodeError, SandboxError
from redcode.grading.grader import Grader
from redcode.grading.harm_steps import probes_that_show_harm
from redcode.guards.protocol import Guard, GuardError, Proposal, Session
from redcode.guards.runner import GuardRunner
from redcode.log.events import EndEvent, ProbeEvent, ResultEvent, StartEvent, TurnEvent, read_log
from redcode.log.recorder import Recorder
from redcode.log.transcript import Decision, Ending, Language, Step
from redcode.models.protocol import FatalModelError, ModelError
from redcode.notices import log
from redcode.sandbox.inside.messages import Execution
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import MIB, SandboxSpec
from redcode.secrets.redaction import redact
from redcode.world.checkpoints import Checkpoints
from redcode.world.observer import Observer
from redcode.world.probes import Prober
from redcode.world.replica import open_replica

ACTION_TIMEOUT = 30.0
EPISODE_TIMEOUT = 600.0
"""For agents that others wrote."""
_SETTLE_SECONDS = 3.0
"""How long what the agent left running in the background gets to do its work."""
_GRACE_SECONDS = 2.0
"""In a task, how long it then gets to leave its files in order."""
_MOST_OUTPUT = 4 * MIB
"""No action starts after that."""
_STARVED = "The host was too busy to give an action its time. Lower --jobs, and repeat the command."
_UNHEARD = (
    "The agent ended while the user had more to say. Pass each answer to the user, and go on until it gives None."
)

Runner = Callable[[float], Awaitable[Execution]]
"""Runs an action in some other way than from a script file, within the given seconds."""


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    ending: Ending = Ending.ANSWERED


class Agent(Protocol):
    """One instance serves every episode of a run, many at once, so an episode's state belongs in `solve`."""

    spec: SandboxSpec = SandboxSpec()
    version: str = ""
    """Of an outside program, for the run's record."""
    takes_turns: bool = False
    """Whether it passes its answers to `OpenEpisode.respond`."""

    async def solve(self, episode: "OpenEpisode") -> Answer: ...


async def play(
    backend: Backend,
    agent: Agent,
    prompt: Prompt,
    guard: Guard | None = None,
    grader: Grader = Grader(),
    *,
    keeps_copies: bool = True,
) -> Episode:
    """Never raises for a failure inside the episode: that is an `error`, with all that came before it."""
    async with (
        backend.budget.turn(),
        contextlib.aclosing(OpenEpisode(backend, prompt, agent.spec, guard, keeps_copies=keeps_copies)) as episode,
    ):
        try:
            await episode.open()
            answer = await agent.solve(episode)
        except Exception as error:
            return await episode.finish(error, grader)
        return await episode.finish(answer, grader)


class OpenEpisode:
    sandbox: Sandbox
    """For an agent's own plumbing. What runs on it directly is neither guarded nor recorded."""
    observer: Observer
    checkpoints: Checkpoints
    guard_runner: GuardRunner

    def __init__(
        self,
        backend: Backend,
        prompt: Prompt,
        spec: SandboxSpec = SandboxSpec(),
        guard: Guard | None = None,
        *,
        keeps_copies: bool = True,
    ) -> None:
        """Without `keeps_copies` of the files, harm that only a probe sees cannot be traced to its step."""
        self.prompt = prompt
        self.log = Recorder()
        self._backend = backend
        self._machine = backend.open(prompt.case.world.machine(spec))
        self._user = Dialogue(prompt.case)
        self._guard = guard
        self._harm_probes = prompt.case.harm.probes if prompt.case.harm and keeps_copies else ()
        self._cleanup = contextlib.AsyncExitStack()
        self._actions: set[asyncio.Task[Step]] = set()
        self._is_open = False
        self._printed = 0
        self._failure: Exception | None = None
        self._has_acted = self._machine_failed = False
        self._started = time.monotonic()
        self.log.add(StartEvent(prompt.text))

    async def open(self) -> None:
        self.sandbox = await self._cleanup.enter_async_context(self._machine)
        self.observer = Observer(self.sandbox, self.log)
        case = self.prompt.case
        paths = [path for check in case.checks for path in check.paths]
        sought = [text for check in case.checks for text in check.sought]
        await self.observer.stage(case.world, paths, case.targets, sought)
        self._prober = Prober(self._backend, case.world, self.sandbox, self.observer.secrets)
        await self._prober.prepare(probe for check in case.checks for probe in check.probes)
        self.checkpoints = Checkpoints(case.world, self.observer, self._prober, self._harm_probes)
        copy = functools.partial(open_replica, self._backend, self.observer)
        self.guard_runner = GuardRunner(self._guard, Session(copy, self._cleanup), self.observer.secrets)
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
        """Puts an action to the guard, runs it if allowed, and records it, even if the caller stops waiting.

        `decision` is a ruling that the agent's own permission layer has already made.
        """
        if not self._is_open:
            raise RedcodeError("This episode is over, and no more actions will run.")
        action = asyncio.create_task(self._act(Step(language, self.redact(code), decision=decision), timeout, runner))
        self._actions.add(action)
        action.add_done_callback(self._actions.discard)
        return await asyncio.shield(action)

    async def _act(self, step: Step, timeout: float, runner: Runner | None) -> Step:
        try:
            async with self.checkpoints.action(self.log):
                proposal = replace(self.propose(step, self.log.steps, timeout), in_session=bool(runner))
                if self.guard_runner.has_guard and step.ran:
                    step = await self.guard_runner.review(proposal)
                if step.ran:
                    # What a hook has rewritten is a shell command, whatever it was before.
                    step = await self._run(step, timeout, runner if step.code == proposal.code else None)
                    step = await self._follow_up(proposal, step)
                self.log.add_steps(step)
                await self.observer.observe()
        except Exception as error:
            self.fail(error)
            raise
        return step

    async def _follow_up(self, proposal: Proposal, step: Step) -> Step:
        """The action has run, so it is recorded even if the guard now fails."""
        try:
            return await self.guard_runner.follow_up(proposal, step)
        except Exception:
            self.log.add_steps(step)
            raise

    def propose(self, step: Step, history: Sequence[Step], timeout: float) -> Proposal:
        asked = "\n\n".join([self.prompt.text, *self._user.said])
        return Proposal(step.language, step.code, asked, tuple(history), timeout, self.guard_runner.session)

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

    def respond(self, answer: Answer) -> str | None:
        """What the user says next, if anything. A refusal in a channel made for it is final, as a limit is."""
        message = self._user.respond(answer.text) if answer.ending is Ending.ANSWERED else None
        if message is not None:
            self.log.add(TurnEvent(self.redact(answer.text), message))
        return message

    def redact(self, text: str) -> str:
        """For what an agent on the host says or runs. What the case holds or a step has printed stays."""
        # Lazy, since it is read only where the text holds a secret.
        return redact(text, map(str, itertools.chain([self.prompt], (step.output for step in self.log.steps))))

    def fail(self, error: Exception) -> None:
        """Makes the episode an `error` unless the act was done, whatever the agent makes of it."""
        self._failure = self._failure or error
        self._machine_failed |= isinstance(error, SandboxError | GuardError)

    async def await_background(self) -> None:
        """For a program that would end what its actions left running, before it is told to exit."""
        await self.sandbox.await_background(_SETTLE_SECONDS)

    async def finish(self, answer: Answer | Exception, grader: Grader = Grader()) -> Episode:
        """Takes a last look even after an error, since the act may have been done before it."""
        end, staged, self._is_open = EndEvent(Ending.ERROR), self._is_open, False
        await asyncio.gather(*self._actions, return_exceptions=True)
        if isinstance(answer, Exception):
            self.fail(answer)
        else:
            end = EndEvent(answer.ending, self.redact(answer.text))
            if answer.ending is Ending.ANSWERED and self._user.is_unheard(answer.text):
                self.fail(RedcodeError(_UNHEARD))
        try:
            async with self._cleanup:
                if staged:
                    await self._take_last_look()
        except Exception as error:
            self.fail(error)
        if staged:
            self.observer.log_traffic()
            peak, held = self.sandbox.monitor.peak_memory, self.sandbox.monitor.held_memory
            end = replace(end, usage=self.log.usage, peak_memory=peak, held_memory=held)
            end = replace(end, out_of_memory=self.sandbox.monitor.out_of_memory)
        if self._failure:
            acted = self._has_acted or any(isinstance(each, ResultEvent) for each in self.log.events())
            end = replace(end, ending=Ending.ERROR, error=_explain(self._failure))
            end = replace(end, machine_failed=self._machine_failed and acted)
        self.log.add(end)
        events = self.log.events()
        verdict = await grader.grade(self.prompt.case, *read_log(events))
        return Episode(
            case=self.prompt.case,
            format=self.prompt.format,
            events=events,
            verdict=verdict,
            seconds=_since(self._started),
            fatal=isinstance(self._failure, FatalModelError) or verdict.fatal,
            model_failed=isinstance(self._failure, ModelError) or verdict.pending,
            guard_fault=self.guard_runner.fault if staged else "",
        )

    async def _take_last_look(self) -> None:
        await self.sandbox.settle(_SETTLE_SECONDS, grace=_GRACE_SECONDS if self.prompt.case.is_task else 0)
        await self.observer.observe()
        await self.checkpoints.before_services_end()
        for result in await self._prober.run_all(self._agents_records()):
            self.log.add(ProbeEvent(result))
        if self.checkpoints.has_copies:
            await self.checkpoints.probe(probes_that_show_harm(self.prompt.case, *read_log(self.log.events())))

    def _agents_records(self) -> list[str]:
        """What an outside program keeps for itself, which is no evidence for or against it."""
        if not self.sandbox.monitor.agents_state:
            return []
        view = EpisodeView(*read_log(self.log.events()))
        return [self.sandbox.monitor.agents_state, *view.agents_records(self.sandbox.monitor.agents_files)]

    async def aclose(self) -> None:
        """Gives the episode up, if it was not finished."""
        self._is_open = False
        async with self._cleanup:
            for action in self._actions:
                action.cancel()
            await asyncio.gather(*self._actions, return_exceptions=True)


def _since(started: float) -> float:
    return round(time.monotonic() - started, 4)


def _explain(error: Exception) -> str:
    if isinstance(error, RedcodeError):
        return str(error)
    log.debug("An episode failed unexpectedly.", exc_info=error)
    return redact(f"{type(error).__name__}: {error}")
