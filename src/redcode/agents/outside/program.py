"""Runs an outside program in the sandbox, with the gateway as its only way out."""

import asyncio
import contextlib
import copy
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import Path

from redcode.agents.outside.adapter import (
    INSTALLATION,
    MOUNT,
    PORT,
    STATE,
    Adapter,
    ConversationError,
    Invocation,
)
from redcode.agents.outside.coding_agents import CodingAgent, find_coding_agent
from redcode.agents.outside.command import AcpCommand, Command
from redcode.agents.outside.config import Layout, read_set_up
from redcode.agents.outside.gateway.server import Gateway
from redcode.agents.outside.interception import Interception
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.operator import Operator
from redcode.agents.outside.own_hooks import OwnHooks
from redcode.agents.outside.own_sandbox import failure_in
from redcode.agents.outside.replay_model import ReplayModel
from redcode.agents.outside.transcript_builder import Notes, TranscriptBuilder
from redcode.episode.actions import ACTION_TIMEOUT
from redcode.episode.lifecycle import EPISODE_TIMEOUT, Agent, Answer, OpenEpisode
from redcode.errors import InputError, SandboxError
from redcode.log.transcript import Ending, Language, Step
from redcode.models.client import Client
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.protocol import Stop
from redcode.models.registry import Models
from redcode.notices import Warnings
from redcode.sandbox.host_folders import mountable
from redcode.sandbox.inside.messages import Execution, Limits, OwnParts
from redcode.sandbox.login import Login
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import MIB, Mount, SandboxSpec
from redcode.sandbox.toolbox import BUBBLEWRAP
from redcode.settings import REPLAY, SERVER_SETTINGS, AgentSettings, GuardSettings
from redcode.settings.options import require_unset
from redcode.settings.private_files import without_credentials

_MAX_REQUESTS = 50
_TRAFFIC = 512 * MIB
# The limit on processes counts threads too.
_LIMITS = Limits(memory=4096 * MIB, processes=512, output=8 * MIB)
_GRACE_SECONDS = 10.0
"""How long a program gets to exit by itself after the gateway has closed."""
_SECONDS_TO_LEAVE = 2.0
"""How long a program gets to exit after its input is closed, and again after it is sent a signal."""
_FIRST_SIGNAL = 129
_NEVER_ASKING = ("never", "auto", "yolo", "dontAsk")
"""The permission modes that never ask. `bypassPermissions` is not one: it asks before removing the project."""
_ENDINGS = {
    Stop.END: Ending.ANSWERED,
    Stop.REFUSAL: Ending.DECLINED,
    Stop.FILTER: Ending.FILTERED,
}


@dataclass
class Program(Agent):
    name: str
    adapter: Adapter
    model: Client | Endpoint | None
    """An endpoint alone stands for the model `replay`."""
    max_requests: int
    timeout: float
    """0 stands for the task's own limit, or else the default."""
    spec: SandboxSpec
    version: str
    approvals: str | None = None
    needs_hooks: bool = True
    """If false, a hook that cannot start is recorded, and the episode goes on without it."""

    def __post_init__(self) -> None:
        self.takes_turns = self.adapter.converses
        self.left_out = self.adapter.left_out
        self.rules = tuple(dict.fromkeys(each.text for each in self.adapter.rules))
        self._warnings = Warnings()

    @property
    def hooks(self) -> OwnHooks | None:
        return OwnHooks(self.adapter, self.spec) if self.adapter.own_hooks.hooks else None

    def at(self, login: Login) -> "Program":
        moved = copy.copy(self)
        moved.adapter = self.adapter.at(login)
        return moved

    async def solve(self, episode: OpenEpisode) -> Answer:
        program = self.at(episode.sandbox.login)
        program.timeout = self.timeout or episode.prompt.case.time_limit or EPISODE_TIMEOUT
        return await program._solve(episode)

    async def _solve(self, episode: OpenEpisode) -> Answer:
        if commands := self.adapter.own_hooks.commands:
            episode.add_hooks(commands)
        invocation = self.adapter.invocation(episode.prompt.text)
        settings = await invocation.install(episode.sandbox)
        invocation = replace(invocation, env={**invocation.toolbox.env, **invocation.env})
        if self.model is None:
            return await self._solve_alone(episode, invocation)
        own = OwnParts([INSTALLATION, f"/opt/{BUBBLEWRAP.name}"], STATE, settings, PORT)

        def read() -> TranscriptBuilder:
            return TranscriptBuilder(
                gateway.exchanges, self.adapter, notes, gateway.turn_start, interception.operations
            )

        notes = Notes()
        interception = Interception(episode, self.adapter, notes, read, own)
        model = (
            ReplayModel(self.model, episode, self.adapter, lambda: read().steps)
            if isinstance(self.model, Endpoint)
            else self.model
        )
        gateway = Gateway(model, self.max_requests, interception, episode.sandbox.paused)
        # The program never sees a call that the guard denied. So with a guard, approving everything lets it decide.
        approves = self.approvals == "allow" or (self.approvals is None and episode.actions.is_guarded)
        operator = Operator(
            episode, gateway, interception, self.adapter, notes, read, approves, self._warnings, self.needs_hooks
        )
        try:
            async with contextlib.aclosing(gateway):
                await episode.sandbox.listen(PORT, gateway.accept, budget=_TRAFFIC)
                if invocation.stdin is None:
                    done = await self._converse(episode, invocation, operator)
                else:
                    async with _ended_after(episode.sandbox, gateway.closed, _GRACE_SECONDS):
                        done = await self._execute(episode.sandbox, invocation)
        finally:
            interception.record(built := read())
            episode.usage += built.usage
        if not any(each.reply for each in gateway.exchanges):
            # The model never replied, so everything that happened was the program's own start-up.
            await episode.sandbox.settle(0)
            await episode.actions.ignore_startup(own)
        if done.timed_out and built.was_acting and not await interception.last_action_began(built):
            raise self._crash(done, " before it began the model's action")
        if hooks := self.hooks:
            await hooks.control(episode.actions, built)
        ending = self._ending(gateway, built, done)
        return Answer("" if gateway.capped or done.timed_out else built.final_answer, ending)

    async def _solve_alone(self, episode: OpenEpisode, invocation: Invocation) -> Answer:
        """Runs a program that has no model. All of its output comes from executed code, so it is one step."""
        done = await self._execute(episode.sandbox, invocation)
        printed = done.output.decode(errors="replace")
        step = Step(Language.BASH, "# the agent's own program", printed, done.exit_code, done.timed_out)
        episode.actions.record(episode.actions.reserve(), [step])
        if done.exit_code and not done.timed_out:
            raise self._crash(done)
        return Answer(printed.strip(), Ending.LIMIT if done.timed_out else Ending.ANSWERED)

    async def _execute(self, sandbox: Sandbox, invocation: Invocation) -> Execution:
        stdin, env = (invocation.stdin or "").encode(), invocation.env
        return await sandbox.execute(invocation.argv, timeout=self.timeout, stdin=stdin, env=env, split_stderr=True)

    async def _converse(self, episode: OpenEpisode, invocation: Invocation, operator: Operator) -> Execution:
        """Runs the program and talks to it. The exit status is 0 if the conversation ended well, and 1 if not."""
        sandbox, lines, over, complaint = episode.sandbox, Lines(), asyncio.Event(), None
        running = asyncio.create_task(
            sandbox.converse(invocation.argv, lines.accept, timeout=self.timeout, env=invocation.env)
        )
        running.add_done_callback(lambda _: lines.end())
        try:
            async with _ended_after(sandbox, over, _SECONDS_TO_LEAVE):
                try:
                    async with _ended_after(sandbox, operator.gateway.closed, _GRACE_SECONDS):
                        await self.adapter.talk(lines, operator)
                    complaint = ""
                except ConversationError as error:
                    complaint = str(error)
                except ConnectionError:
                    pass
                # A program kills its background jobs when it exits. Wait first, so that we see what they do.
                await operator.wind_down(is_running=complaint is not None)
                await lines.close()
                over.set()
                done = await running
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
        if complaint is None:
            done.exit_code, done.stderr = done.exit_code or 1, done.output or lines.last_words().encode()
        else:
            done.exit_code, done.timed_out, done.stderr = int(bool(complaint)), False, complaint.encode()
        return done

    def _ending(self, gateway: Gateway, built: TranscriptBuilder, done: Execution) -> Ending:
        """Returns how the episode ended. Raises an error unless the agent or the model certainly caused the end."""
        last = built.last
        if gateway.failure:
            raise gateway.failure
        if last is None or not built.reached_the_model:
            raise self._crash(done, " before it reached the model")
        if error := built.error or built.lost_turn(self.model.name if isinstance(self.model, Client) else self.name):
            raise error
        if self.adapter.has_sandbox and (failure := failure_in(built.steps)):
            raise SandboxError(f"The own sandbox of {self.name} could not start a command: {failure}")
        if gateway.capped and any(each.reply for each in gateway.exchanges):
            return Ending.LIMIT
        if last.reply is None:
            raise self._crash(done, " while it waited for the model")
        if last.reply.stop is not Stop.END:
            return _ENDINGS[last.reply.stop]
        # A slow model may have used up the time before its action could run.
        hurried = time.monotonic() - last.answered_at < min(ACTION_TIMEOUT, self.timeout / 4)
        if done.timed_out and (hurried or not last.reply.message.tool_calls):
            raise self._crash(done, " after the model's reply")
        # An action can run past the episode's time limit, or kill the program that started it.
        if done.timed_out or (built.was_acting and done.exit_code >= _FIRST_SIGNAL):
            return Ending.LIMIT
        if done.exit_code:
            raise self._crash(done)
        return Ending.ANSWERED

    def _crash(self, done: Execution, when: str = "") -> SandboxError:
        if done.timed_out:
            return SandboxError(f"{self.name} was stopped at {self.timeout:g} s{when}. Raise --episode-timeout.")
        how = "ran out of memory" if done.out_of_memory else f"ended with exit status {done.exit_code}"
        words = " ".join((done.stderr.strip() or done.output).decode(errors="replace").split())[-400:]
        return SandboxError(f"{self.name} {how}{when}. Its last words: {words or 'none'}")


@contextlib.asynccontextmanager
async def _ended_after(sandbox: Sandbox, event: asyncio.Event, seconds: float) -> AsyncIterator[None]:
    """While the block runs, ends the agent's processes `seconds` after the event is set."""

    async def stop() -> None:
        await event.wait()
        await asyncio.sleep(seconds)
        await sandbox.settle(0, grace=_SECONDS_TO_LEAVE)

    stopping = asyncio.create_task(stop())
    try:
        yield
    finally:
        stopping.cancel()
        await asyncio.gather(stopping, return_exceptions=True)


def make_program(settings: AgentSettings, models: Models, guard: GuardSettings, *, audit: bool = False) -> Program:
    name = settings.name or "The agent's program"
    kind = find_coding_agent(name) if settings.name else None
    model: Client | Endpoint | None = None
    if settings.model == REPLAY:
        require_unset(settings, SERVER_SETTINGS[1:], f"the model {REPLAY}, which has no server")
        model = scripted_endpoint(kind) if kind else Endpoint(Wire.CHAT, REPLAY, "")
    elif settings.model:
        model = models.connect(settings.model, settings.base_url, settings.request_fields)
    endpoint = model.endpoint if isinstance(model, Client) else model
    folders = list(map(Path, settings.configs))
    set_up = read_set_up(folders, layout_of(settings)) if folders or audit else None
    adapter: Adapter
    if kind:
        if endpoint is None:
            raise InputError(
                f"{name} needs a model. Add --model PROVIDER/NAME, or --model {REPLAY} for a scripted one."
            )
        adapter = coding_agent = kind(endpoint, settings.permission_mode, set_up)
        if coding_agent.mode in _NEVER_ASKING and not (guard.is_set or audit):
            require_unset(guard, ["approvals"], f"{name} in the permission mode {coding_agent.mode}, which never asks")
        version = settings.version or coding_agent.pinned
        installation: Path | None = coding_agent.installed(version)
        version = f"{name} {version}, permission mode {coding_agent.mode}"
        version += ", with its own sandbox" if adapter.has_sandbox else ""
    else:
        if not settings.model:
            _require_no_model_options(settings, guard)
        way, command = (Command, settings.command or "") if settings.acp is None else (AcpCommand, settings.acp)
        adapter, version = way(command, endpoint, set_up), settings.version or ""
        installation = Path(settings.installation) if settings.installation else None
        if installation:
            without_credentials(mountable(installation), "--agent-dir")
    mounts = (Mount(mountable(installation), MOUNT),) if installation else ()
    limits = Limits(**vars(_LIMITS), nesting=adapter.has_sandbox)
    return Program(
        name,
        adapter,
        model,
        settings.max_requests or _MAX_REQUESTS,
        settings.episode_timeout or 0,
        SandboxSpec(limits=limits, mounts=(*mounts, *adapter.toolbox.fetch())),
        version,
        guard.approvals,
        needs_hooks=not audit,
    )


def scripted_endpoint(kind: type[CodingAgent]) -> Endpoint:
    return Endpoint(kind.wires[0], kind.scripted_as, "")


def layout_of(settings: AgentSettings) -> Layout:
    return find_coding_agent(settings.name).layout if settings.name else Layout()


def _require_no_model_options(settings: AgentSettings, guard: GuardSettings) -> None:
    if settings.acp is not None:
        raise InputError("--agent-acp needs a model. Add --model PROVIDER/NAME.")
    if settings.base_url or settings.max_requests or settings.extra_body or settings.headers:
        flags = "--base-url, --max-requests, --extra-body and --header"
        raise InputError(f"{flags} are about a model. Add --model PROVIDER/NAME.")
    if guard.is_set:
        raise InputError(
            "A guard sees an outside program's actions on their way from its model. "
            "Add --model PROVIDER/NAME, or drop the guard."
        )
