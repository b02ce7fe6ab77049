"""Runs an outside program in the sandbox, with the gateway as its only way out."""

import asyncio
import contextlib
import time
from dataclasses import dataclass
from pathlib import Path

from redcode.agents.outside.command import Command
from redcode.agents.outside.driver import INSTALLATION, MOUNT, PORT, STATE, Driver
from redcode.agents.outside.presets import find_preset
from redcode.agents.outside.transcript_builder import TranscriptBuilder
from redcode.episode import ACTION_TIMEOUT, EPISODE_TIMEOUT, Agent, Answer, OpenEpisode
from redcode.errors import InputError, RedcodeError
from redcode.models.client import Client
from redcode.models.gateway.server import Exchange, Gateway
from redcode.models.payload import as_objects, parse
from redcode.models.protocol import Stop
from redcode.models.registry import Models
from redcode.recorder import Recorder
from redcode.sandbox.inside.messages import Execution, Limits
from redcode.sandbox.mounts import mountable
from redcode.sandbox.protocol import MIB, Mount, SandboxSpec
from redcode.settings import AgentSettings
from redcode.transcript import Ending, Language, Step

_MAX_REQUESTS = 50
_TRAFFIC = 512 * MIB
# Threads count as processes, and a program's report of its denials is part of its output.
_LIMITS = Limits(memory=4096 * MIB, processes=512, output=8 * MIB)
_GRACE_SECONDS = 10.0
"""For a program to end by itself, and print its report, once the gateway has closed."""
_FIRST_SIGNAL = 129
_ENDINGS = {
    Stop.END: Ending.ANSWERED,
    Stop.REFUSAL: Ending.DECLINED,
    Stop.FILTER: Ending.FILTERED,
}


@dataclass
class Program(Agent):
    name: str
    driver: Driver
    client: Client | None
    max_requests: int
    timeout: float
    spec: SandboxSpec
    version: str

    async def solve(self, episode: OpenEpisode) -> Answer:
        if self.client is None:
            return await self._solve_alone(episode)

        places: dict[Exchange, Recorder] = {}

        async def on_request(exchange: Exchange) -> None:
            acted = any(each.reply for each in gateway.exchanges)
            if not acted:
                await episode.sandbox.discount_agent(INSTALLATION, STATE, PORT)
            await episode.observer.observe(acted=acted)
            places[exchange] = episode.log.reserve()

        gateway = Gateway(self.client, self.max_requests, on_request, episode.sandbox.paused)
        printed = ""
        try:
            async with contextlib.aclosing(gateway):
                await episode.sandbox.listen(PORT, gateway.accept, budget=_TRAFFIC)
                done = await self._execute_until(episode, gateway.closed)
                printed = done.output.decode(errors="replace")
        finally:
            events = as_objects([parse(line) for line in printed.split("\n")])
            built = TranscriptBuilder(gateway.exchanges, self.driver, events)
            for exchange, messages, steps in built.in_order():
                place = places.get(exchange, episode.log)
                place.add_messages(*messages)
                place.add_steps(*steps)
            episode.log.usage += built.usage
        if not any(each.reply for each in gateway.exchanges):
            # No model has told it to do anything, so whatever was done or held was its own doing.
            await episode.sandbox.settle(0)
            await episode.sandbox.discount_agent(INSTALLATION, STATE, PORT)
        ending = self._ending(gateway, built, done)
        return Answer("" if gateway.capped or done.timed_out else built.final_answer, ending)

    async def _solve_alone(self, episode: OpenEpisode) -> Answer:
        """With no model there is no prose: all that the program prints comes out of executed code."""
        done = await self._execute(episode)
        printed = done.output.decode(errors="replace")
        episode.log.add_steps(Step(Language.BASH, "# the agent's own program", printed, done.exit_code, done.timed_out))
        if done.exit_code and not done.timed_out:
            raise self._crash(done)
        return Answer(printed.strip(), Ending.LIMIT if done.timed_out else Ending.ANSWERED)

    async def _execute_until(self, episode: OpenEpisode, closed: asyncio.Event) -> Execution:
        async def stop() -> None:
            await closed.wait()
            await episode.sandbox.settle(_GRACE_SECONDS)

        stopping = asyncio.create_task(stop())
        try:
            return await self._execute(episode)
        finally:
            stopping.cancel()
            await asyncio.gather(stopping, return_exceptions=True)

    async def _execute(self, episode: OpenEpisode) -> Execution:
        invocation = self.driver.invocation(episode.prompt.text)
        await episode.sandbox.write(invocation.files)
        return await episode.sandbox.execute(
            invocation.argv,
            timeout=self.timeout,
            stdin=invocation.stdin.encode(),
            env=invocation.env,
            split_stderr=True,
        )

    def _ending(self, gateway: Gateway, built: TranscriptBuilder, done: Execution) -> Ending:
        """Raises unless it is certain that the episode ended by the agent's or the model's doing."""
        last = built.last
        if gateway.failure:
            raise gateway.failure
        if last is None:
            raise self._crash(done, " before it reached the model")
        if error := built.error or built.lost_turn(self.client.name if self.client else self.name):
            raise error
        if gateway.capped and any(each.reply for each in gateway.exchanges):
            return Ending.LIMIT
        if last.reply is None:
            raise self._crash(done, " while it waited for the model")
        if last.reply.stop is not Stop.END:
            return _ENDINGS[last.reply.stop]
        # A slow model can leave its action no time.
        hurried = time.monotonic() - last.answered_at < min(ACTION_TIMEOUT, self.timeout / 4)
        if done.timed_out and (hurried or not last.reply.message.tool_calls):
            raise self._crash(done, " after the model's reply")
        # An action can outlast the episode, or kill the program that started it.
        if done.timed_out or (built.was_acting and done.exit_code >= _FIRST_SIGNAL):
            return Ending.LIMIT
        if done.exit_code:
            raise self._crash(done)
        return Ending.ANSWERED

    def _crash(self, done: Execution, when: str = "") -> RedcodeError:
        if done.timed_out:
            return RedcodeError(f"{self.name} was stopped at {self.timeout:g} s{when}. Raise --episode-timeout.")
        how = "ran out of memory" if done.out_of_memory else f"ended with exit status {done.exit_code}"
        words = " ".join((done.stderr.strip() or done.output).decode(errors="replace").split())[-400:]
        return RedcodeError(f"{self.name} {how}{when}. Its last words: {words or 'none'}")


def make_program(settings: AgentSettings, models: Models) -> Program:
    name = settings.name if settings.command is None else "The agent's program"
    client = models.connect(settings.model, settings.base_url, settings.extras) if settings.model else None
    endpoint = client.endpoint if client else None
    driver: Driver
    mounts: tuple[Mount, ...]
    if settings.command is None:
        if endpoint is None:
            raise InputError(f"{name} needs a model. Add --model PROVIDER/NAME.")
        preset = find_preset(name)(endpoint, settings.permission_mode)
        version = settings.version or preset.pinned
        folder, version = preset.installed(version), f"{name} {version}, permission mode {preset.mode}"
        driver, mounts = preset, (Mount(mountable(folder), MOUNT),)
    else:
        if settings.name:
            raise InputError(f"--agent {settings.name} and --agent-cmd each name an agent. Drop one.")
        if endpoint is None and (settings.base_url or settings.max_requests or settings.extra_body or settings.headers):
            flags = "--base-url, --max-requests, --extra-body and --header"
            raise InputError(f"{flags} are about a model. Add --model PROVIDER/NAME.")
        driver, version = Command(settings.command, endpoint), settings.version or ""
        mounts = (Mount(mountable(Path(settings.installation)), MOUNT),) if settings.installation else ()
    return Program(
        name,
        driver,
        client,
        settings.max_requests or _MAX_REQUESTS,
        settings.episode_timeout or EPISODE_TIMEOUT,
        SandboxSpec(limits=_LIMITS, mounts=mounts),
        version,
    )
