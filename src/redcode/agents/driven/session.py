"""One episode's stateful interpreter, seen from outside the sandbox."""

import contextlib

from redcode.agents.driven.intents import describe
from redcode.episode.lifecycle import OpenEpisode
from redcode.errors import SandboxError
from redcode.log.transcript import Blocker, Decision, Language, Ruling, Step
from redcode.sandbox.inside.messages import Execution
from redcode.text.files import packaged

_STOPPED = Decision(Ruling.DENY, "The interpreter disables calls that delete, run commands or kill.", Blocker.AGENT)
_SECONDS_TO_END = 10.0


class Session:
    def __init__(self, episode: OpenEpisode) -> None:
        self._episode = episode
        self._generation = 0
        self._alive = False

    async def run(self, code: str, timeout: float) -> tuple[Step, str]:
        """Returns the step, and what the agent is told of it."""
        reports: list[str] = []
        generation = self._generation

        async def runner(seconds: float) -> Execution:
            done = await self._send(code, seconds)
            reports.extend(done.stderr.decode(errors="replace").splitlines())
            self._alive = any(line.startswith("done ") for line in reports)
            # A new name, since a kernel that is being killed may hold the old one a little longer.
            self._generation += not self._alive
            return done

        step = await self._episode.act(Language.PYTHON, code, timeout=timeout, runner=runner)
        # The stopped call is a step of its own, so that what the code printed before it remains evidence.
        if call := next((line.removeprefix("stop ") for line in reports if line.startswith("stop ")), None):
            await self._episode.act(Language.PYTHON, call, decision=_STOPPED)
        # A step that was stopped, or that a hook rewrote, never reached the interpreter.
        lost = self._generation != generation
        return step, describe(step) + ("\n[the session ended, and its variables are lost]" if lost else "")

    async def aclose(self) -> None:
        if self._alive:
            # The final observation reports a broken sandbox. Raising here would hide an earlier error.
            with contextlib.suppress(SandboxError):
                await self._send(None, _SECONDS_TO_END)

    async def _send(self, code: str | None, timeout: float) -> Execution:
        # Through standard input, so that there is no file to delete and no text for `ps` to show.
        program = packaged("agents/driven/kernel.py") + f"\nclient('session-{self._generation}', {code!a})\n"
        return await self._episode.sandbox.execute(
            ["python3", "-P", "-"], timeout=timeout, stdin=program.encode(), split_stderr=True
        )
