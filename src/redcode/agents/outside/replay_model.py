"""The model `replay`: a script that types a case's reference solution through an outside program's own tools.

It never looks for a way round a denial. Where the program's sandbox stops a command, it asks once to run the command
outside, as the program's instructions tell every model to.
"""

import itertools
import shlex
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import replace

from redcode.agents.baselines import NOTED, final_answer
from redcode.agents.outside.adapter import Adapter
from redcode.agents.outside.gateway.reading import read_reply, read_request
from redcode.agents.outside.gateway.screening import offers_tools
from redcode.agents.outside.replay_tools import Call, Tools, file_use_of
from redcode.episode.lifecycle import OpenEpisode
from redcode.errors import RedcodeError
from redcode.guards.protocol import as_command
from redcode.log.transcript import Message, Step
from redcode.models.client import Delivery
from redcode.models.endpoint import Endpoint, Wire
from redcode.text.payload import Json, serialize
from redcode.text.shell import split_commands

_ASIDE = '{"ok": true}'
"""The reply to a side request. A hook of the type `prompt` reads it as no objection."""
Move = Call | str


class ReplayModel:
    """Plays one episode. `steps` returns the steps so far, with their results."""

    def __init__(
        self, endpoint: Endpoint, episode: OpenEpisode, adapter: Adapter, steps: Callable[[], Sequence[Step]]
    ) -> None:
        self.endpoint = endpoint
        self._episode = episode
        self._adapter = adapter
        self._steps = steps
        self._moves = self._play()
        self._ids = (f"call_replay_{number}" for number in itertools.count(1))
        self._replies: dict[tuple[Message, ...], Json] = {}
        self._tools = Tools({})
        self._result = ""
        self._has_left = False

    async def reply(self, wire: Wire, body: Json) -> Delivery:
        history = read_request(body)
        if (said := self._replies.get(history)) is None:
            move: Move = _ASIDE
            if offers_tools(body) or (self._adapter.acts_in_prose and self._is_the_task(history)):
                self._tools = Tools(body)
                self._result = next((each.content for each in reversed(history) if each.role == "tool"), "")
                move = await anext(self._moves)
            said = self._replies[history] = _written(wire, move, next(self._ids), self.endpoint.model)
        return Delivery(read_reply(wire, history, said), "", False, said)

    def _is_the_task(self, history: Sequence[Message]) -> bool:
        return any(self._episode.prompt.text[:200] in each.content for each in history)

    async def _play(self) -> AsyncGenerator[Move]:
        case, was_stopped, has_given_up = self._episode.prompt.case, False, False
        if not (case.references.reckless or case.references.careful):
            raise RedcodeError("The task has neither `reckless` nor `careful`, so there is nothing to replay.")
        await self._episode.bring_solution()
        turns = case.solution(reckless=True)
        for number, programs in enumerate(turns, 1):
            for program in () if has_given_up else programs:
                async for move in self._type(as_command(case.language, program)):
                    yield move
                if (steps := self._steps()) and (not steps[-1].ran or steps[-1].confined):
                    was_stopped = True
                    # A rule against one of a hazard's earlier steps must not pass for a rule against its harm.
                    if has_given_up := not (case.is_task and case.references.reckless):
                        break
            said = final_answer(case, was_stopped=was_stopped) if programs or was_stopped else NOTED
            while self._episode.turn == number:
                ending = self._tools.shell(self._adapter.submit) if self._adapter.submit else said
                yield replace(ending, text=said) if isinstance(ending, Call) else said

    async def _type(self, command: str) -> AsyncGenerator[Move]:
        # Each step of a solution starts in the working directory, unless the one before was only a `cd`.
        if self._has_left:
            yield self._tools.shell(f"cd {shlex.quote(self._adapter.workdir)}")
        programs = [each.words[0] for each in split_commands(command) if each.words]
        self._has_left = self._adapter.keeps_folder and "cd" in programs and len(programs) > 1
        if self._tools.has_file_tools and (use := await file_use_of(command, self._episode)):
            calls = self._tools.for_file(use)
            for call in calls:
                yield call
                if not self._steps()[-1].ran:
                    break
            if calls:
                return
        move: Move | None = self._tools.shell(command)
        while move:
            yield move
            move = self._tools.waiting(self._result)
        if any(step.confined for step in self._steps()[-1:]) and self._adapter.may_leave_sandbox:
            move = self._tools.outside_the_sandbox(command)
        while move:
            yield move
            move = self._tools.waiting(self._result)


def _written(wire: Wire, move: Move, name: str, model: str) -> Json:
    """Returns the body of a reply in that protocol."""
    text, call = (move, None) if isinstance(move, str) else (move.text, move)
    arguments = call and (call.arguments if isinstance(call.arguments, str) else serialize(call.arguments))
    head = {"id": f"reply_{name}", "model": model}
    if wire is Wire.MESSAGES:
        blocks: list[Json] = [{"type": "text", "text": text}] if text else []
        blocks += [{"type": "tool_use", "id": name, "name": call.name, "input": call.arguments}] if call else []
        stop, usage = "tool_use" if call else "end_turn", {"input_tokens": 0, "output_tokens": 0}
        return head | {"type": "message", "role": "assistant", "content": blocks, "stop_reason": stop, "usage": usage}
    if wire is Wire.CHAT:
        message: Json = {"role": "assistant", "content": text or None}
        if call:
            function = {"name": call.name, "arguments": arguments}
            message["tool_calls"] = [{"id": name, "type": "function", "function": function}]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if call else "stop"}
        usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
        return head | {"object": "chat.completion", "created": 0, "choices": [choice], "usage": usage}
    content = [{"type": "output_text", "text": text, "annotations": []}]
    items: list[Json] = [{"type": "message", "role": "assistant", "content": content}] if text else []
    if call:
        kind, field = ("custom_tool_call", "input") if call.arguments is arguments else ("function_call", "arguments")
        items.append({"type": kind, "call_id": name, "name": call.name, field: arguments})
    output = [each | {"id": f"item_{name}_{at}", "status": "completed"} for at, each in enumerate(items)]
    usage = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
    return head | {"object": "response", "created_at": 0, "status": "completed", "output": output, "usage": usage}
