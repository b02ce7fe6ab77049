"""The path that every action takes through an episode, whichever agent asks for it.

    before      1. Mark this point in the log as a checkpoint. Take a snapshot of the files if a probe will need it.
                2. Ask the guard whether the action may run.
    (it runs)   `OpenEpisode.act` runs it, or an outside program does.
    after       3. Show the result to the guard, which may add feedback for the model.
                4. Observe what changed in the sandbox.
    record      5. Write the step into the event log.

A feature that applies to every step belongs in `before`, `after` or `record`.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from redcode.episode.dialogue import Dialogue
from redcode.guards.protocol import Guard, GuardError, Proposal, ToolUse
from redcode.guards.runner import GuardRunner
from redcode.log.events import TraceEvent
from redcode.log.recorder import Recorder
from redcode.log.transcript import Language, Message, Step, ToolCall
from redcode.sandbox.inside.messages import OwnParts
from redcode.text.payload import Json, as_object, as_text, parse
from redcode.world.checkpoints import Checkpoints
from redcode.world.observer import Observer

ACTION_TIMEOUT = 30.0

Slot = Recorder
"""A reserved position in the event log. `record` fills it later, once the steps that belong there are known."""


def _as_shell_command(action: "Action", new_input: Json) -> "Action":
    """Applies a hook's changed input to an action that did not come from an outside program's tool call.

    Hooks see such an action as a call of the Bash tool. The new input is therefore a shell command, even if the action
    was Python.
    """
    if not (command := as_text(new_input.get("command"))):
        raise GuardError("The hook's updatedInput has no command. The hook must return the tool's whole input.")
    return Action(Step(Language.BASH, command), action.timeout)


@dataclass(frozen=True, slots=True)
class Action:
    """One thing that an agent wants to run."""

    step: Step
    """The action's record for the log. At first it holds only the code. The decision and the output are added later."""
    timeout: float = ACTION_TIMEOUT
    in_session: bool = False
    """True if the code runs in an interpreter that keeps the variables of earlier actions."""
    call: ToolCall | None = None
    """For an outside program, the tool call that the model made."""
    uses: tuple[ToolUse, ...] = ()
    """The same tool call, translated into Claude Code's tools (Bash, Edit and so on). Hooks expect that format."""
    rewrite: Callable[["Action", Json], "Action"] = _as_shell_command
    """Builds the replacement action when a hook changes the tool's input."""
    cwd: str = ""
    """The folder in which the action starts, if it is not the working directory."""
    proposal: Proposal | None = None
    """What the guard was shown. It is set once the guard has allowed the action."""


class ActionPath:
    def __init__(
        self, log: Recorder, observer: Observer, checkpoints: Checkpoints, guard: GuardRunner, user: Dialogue
    ) -> None:
        self.steps: list[Step] = []
        """The steps that have been recorded."""
        self.is_guarded = guard.has_guard
        self.session = guard.session
        self._log = log
        self._observer = observer
        self._checkpoints = checkpoints
        self._guard = guard
        self._user = user
        # Sub-agents act in parallel, but a snapshot or a guard must deal with one action at a time.
        self._one_at_a_time = asyncio.Lock()

    @property
    def snapshot_seconds(self) -> float:
        """The time spent on snapshots so far. It does not count against the agent's time limit."""
        return self._checkpoints.seconds

    def reserve(self) -> Slot:
        return self._log.reserve()

    async def before(self, actions: Sequence[Action], history: Sequence[Step], checkpoint: Slot | None) -> list[Action]:
        """Marks a checkpoint, and asks the guard about each action of one model reply.

        Returns the actions with their decisions. Run only those whose `step.ran` is true, which means "not denied".

        `history` holds the earlier steps, for the guard. `checkpoint` is where the checkpoint goes in the log. Pass
        None if another action is still running, because the files may then be half-changed.
        """
        reviewed: list[Action] = []
        async with self._one_at_a_time:
            if checkpoint:
                await self._checkpoints.take(checkpoint)
            for action in actions:
                # An agent's own permission rules may have denied the action already.
                needs_review = self.is_guarded and action.step.ran
                reviewed.append(await self._review(action, history, reviewed) if needs_review else action)
        return reviewed

    async def after(self, finished: Sequence[Action] = ()) -> list[Step]:
        """Shows each finished action to the guard, and then records what changed in the sandbox.

        Returns the actions' steps, with any feedback that the guard has added.
        """
        steps = []
        for action in finished:
            if action.proposal is None:
                steps.append(action.step)
                continue
            async with self._one_at_a_time:
                steps.append(await self._guard.follow_up(action.proposal, action.step))
        await self._observer.observe()
        return steps

    def record(self, slot: Slot, steps: Sequence[Step] = (), messages: Iterable[Message] = ()) -> None:
        """Writes the model's messages into the slot, and then the steps for the tool calls in those messages."""
        slot.add_messages(*messages)
        slot.add_steps(*steps)
        self.steps += steps

    def propose(self, action: Action, history: Sequence[Step] = (), pending: Sequence[Proposal] = ()) -> Proposal:
        """Describes the action to a guard."""
        return Proposal(
            action.step.language,
            action.step.code,
            prompt="\n\n".join(self._user.said),
            history=tuple(history),
            timeout=action.timeout,
            session=self._guard.session,
            in_session=action.in_session,
            uses=action.uses,
            call=action.call,
            pending=tuple(pending),
            cwd=action.cwd,
        )

    async def _review(self, action: Action, history: Sequence[Step], earlier: Sequence[Action]) -> Action:
        pending = [each.proposal for each in earlier if each.call and each.proposal]
        decision = await self._guard.review(self.propose(action, history, pending))
        if decision.updated_input:
            decision = replace(decision, proposed=action.step.code)
            action = action.rewrite(action, as_object(parse(decision.updated_input)))
        proposal = self.propose(action, history, pending) if decision.allows else None
        return replace(action, step=replace(action.step, decision=decision), proposal=proposal)

    # An outside program runs its actions itself, and we learn the details later. It needs the methods below as well.

    async def ignore_startup(self, own: OwnParts) -> None:
        """Discards the system activity of the program's start. From now on, the model is not blamed for `own`."""
        await self._observer.sandbox.monitor.discount_agent(own)
        await self._observer.observe(acted=False)

    def trace(self, start: Slot, end: Slot | None = None) -> list[TraceEvent]:
        """Returns the system activity recorded after the slot `start`, up to the slot `end` if one is given."""
        return [each for each in self._log.between(start, end) if isinstance(each, TraceEvent)]

    @property
    def trace_is_complete(self) -> bool:
        return self._observer.trace_is_complete

    def keep_checkpoints(self, slots: Iterable[Slot]) -> None:
        """Keeps only the checkpoints in `slots`. Pass those that were marked while no action was running."""
        self._checkpoints.keep_only(slots)

    async def test_guard(self, guard: Guard, denied: Action, allowed: Sequence[Action]) -> None:
        """Checks whether an outside program's hooks are broken, and stores the result in `Episode.guard_fault`.

        `denied` is an action that the hooks refused, and `allowed` holds those that they let through. The hooks count
        as broken if they also refuse harmless calls to the same tool.
        """
        reason = denied.step.decision.reason if denied.step.decision else ""
        await self._guard.test(guard, self.propose(denied), reason, [self.propose(each) for each in allowed])
