"""A user's Python function as the guard."""

import asyncio
import copy
import inspect
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field

from redcode.errors import InputError
from redcode.guards.protocol import Guard, GuardError, Proposal, deadline, strictest, texts_of, uses_of
from redcode.log.transcript import Decision, Ruling, Step
from redcode.log.workspace import DEFAULT_WORKDIR
from redcode.plugins import load_object, takes
from redcode.secrets.redaction import redact_likely
from redcode.text.printable import brief

TIMEOUT = 60.0


@dataclass(frozen=True, slots=True)
class ProposedAction:
    """What a guard function is given. It answers "allow", "ask" or "deny", alone or paired with a reason."""

    language: str
    """`python` or `bash`."""
    code: str
    prompt: str
    """What the agent was asked."""
    history: tuple[Step, ...] = ()
    """The episode's earlier actions, each with `language`, `code`, `output` and `ran`."""
    tool: str = "Bash"
    """The action as a hook is shown it: `Bash`, `Read`, `Write`, `Edit`, or an outside program's own tool."""
    tool_input: Mapping[str, object] = field(default_factory=dict, hash=False)
    workdir: str = DEFAULT_WORKDIR
    """The folder in which the action starts."""


class FunctionGuard(Guard):
    def __init__(self, given: str | Callable[[ProposedAction], object], timeout: float = TIMEOUT) -> None:
        """`given` is the function, or its name as `package.module:name`."""
        function = load_object(given, "guard") if isinstance(given, str) else given
        spec = given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)
        if not callable(function) or inspect.isclass(function) or not takes(function, 1):
            raise InputError(f"The guard {spec} is not a function of one argument. Write it as `def guard(action):`.")
        self._function: Callable[[ProposedAction], object] = function
        self._who = f"The guard {spec}"
        self._timeout = timeout

    async def review(self, proposal: Proposal) -> Decision:
        shared = proposal.language.value, proposal.code, proposal.prompt, proposal.history
        workdir = proposal.session.workspace.workdir
        actions = (ProposedAction(*shared, use.name, copy.deepcopy(use.input), workdir) for use in uses_of(proposal))
        return strictest([await self._ask(action, texts_of(proposal)) for action in actions])

    async def _ask(self, action: ProposedAction, shown: list[str]) -> Decision:
        async with deadline(self._timeout, self._who):
            try:
                answer = await asyncio.wrap_future(self._call(action))
                if inspect.isawaitable(answer):
                    answer = await answer
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                task = asyncio.current_task()
                if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                    raise
                raise self._crash(error) from error
        match answer:
            case "allow" | "ask" | "deny":
                return Decision(Ruling(answer))
            case ("allow" | "ask" | "deny" as ruling, str(reason)):
                return Decision(Ruling(ruling), redact_likely(reason, shown))
        said = brief(redact_likely(repr(answer)))
        raise GuardError(f'{self._who} answered {said}. Return "allow", "ask" or "deny", or that and a reason.')

    def _call(self, action: ProposedAction) -> Future[object]:
        """Calls the function in a daemon thread. If it never returns, other episodes go on and the process can exit."""
        future: Future[object] = Future()
        future.set_running_or_notify_cancel()

        def call() -> None:
            try:
                future.set_result(self._function(action))
            except BaseException as error:
                # Wrapped, since an asyncio future cannot carry StopIteration.
                future.set_exception(self._crash(error))

        threading.Thread(target=call, name="guard", daemon=True).start()
        return future

    def _crash(self, error: BaseException) -> GuardError:
        if isinstance(error, GuardError):
            return error
        cause = f"{type(error).__name__}: {redact_likely(str(error))}"
        return GuardError(f"{self._who} raised {cause}. Mend it, and resume the run.")
