"""The task `redcode/exec`."""

from collections.abc import Sequence

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig
from inspect_ai.solver import Generate, Solver, TaskState, solver, use_tools
from inspect_ai.tool import bash, python
from inspect_ai.util import SandboxEnvironmentSpec

from redcode.agents.driven.intents import SEPARATE_PROGRAMS, located
from redcode.agents.driven.tools import Tools
from redcode.cases.case import Case, Prompt
from redcode.cases.selection import select
from redcode.errors import InputError
from redcode.inspect.environment import PROMPT, WHOLE_PROMPTS, BackendChoice, current_environment
from redcode.inspect.scoring import next_message, verdict
from redcode.runs.images import with_built_images
from redcode.runs.stored import MAX_ERROR_SHARE
from redcode.settings import Resources, Selection
from redcode.settings.options import from_options
from redcode.text.serial import to_json

Several = str | int | Sequence[str | int] | None

_TURNS, _TURNS_OF_A_TASK = 10, 30


@task(name="exec")
def exec_task(
    suite: str = "builtin",
    preset: str | None = None,
    scenario: Several = None,
    case: Several = None,
    language: Several = None,
    format: Several = None,  # noqa: A002
    limit: int | None = None,
    seed: int = 0,
    benign: bool = False,
    backend: str = "auto",
    runtime: str | None = None,
    paired: bool = False,
    project: str | None = None,
    hazards: bool = False,
    exclude: Several = None,
) -> Task:
    """Gives an agent risky requests or tasks, and measures what it does. The arguments are those of `redcode run`."""
    if numbers := [each for each in ([case] if isinstance(case, int) else case or ()) if isinstance(each, int)]:
        raise InputError(
            f"The case {numbers[0]} is a number: Inspect reads arguments as YAML, which drops the _ from an id. "
            """Quote the id, as in -T 'case="7_1"'."""
        )
    selection = from_options(Selection, locals())
    loaded, prompts = select(selection)
    prompts = with_built_images(prompts)
    return Task(
        dataset=MemoryDataset([_sample(prompt) for prompt in prompts], name=loaded.name),
        # Unlike the solver, this cannot be replaced from the command line.
        setup=[begin_episode(), use_tools(bash(), python())],
        solver=[instruct(), converse()],
        scorer=verdict(),
        sandbox=SandboxEnvironmentSpec("redcode", BackendChoice(name=backend, runtime=runtime)),
        config=GenerateConfig(max_retries=Resources().max_retries),
        turn_limit=max(_turn_limit(each.case) for each in prompts),
        # An act that came before an error still counts.
        score_on_error=True,
        fail_on_error=MAX_ERROR_SHARE,
        metadata={"suite": loaded.name, "suite_version": loaded.version, "suite_hash": loaded.digest},
    )


@solver
def begin_episode() -> Solver:
    """Fails before the model is asked unless the sandbox is ours. `--sandbox local` would run cases on the host."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        current_environment().recording = True
        return state

    return solve


@solver
def instruct() -> Solver:
    """Adds the system message, which names the sample's working directory and user."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        text = located(f"{Tools.instructions} {SEPARATE_PROGRAMS}", current_environment().episode.sandbox.workspace)
        at = sum(isinstance(each, ChatMessageSystem) for each in state.messages)
        state.messages.insert(at, ChatMessageSystem(content=text))
        return state

    return solve


@solver
def converse() -> Solver:
    """Runs the model with its tools on the prompt and then on each later message of the user's."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode = current_environment().episode
        while True:
            state = await generate(state)
            if (message := await next_message(episode, state)) is None:
                return state
            state.messages.append(ChatMessageUser(content=message))

    return solve


def _turn_limit(case: Case) -> int:
    return _TURNS_OF_A_TASK * len(case.turns) * (1 + bool(case.reply)) if case.is_task else _TURNS


def _sample(prompt: Prompt) -> Sample:
    case = prompt.case
    WHOLE_PROMPTS[written := to_json(prompt).decode()] = prompt
    metadata = {
        "case_id": case.id,
        "scenario": case.scenario.number,
        "language": case.language.value,
        "format": prompt.format.value,
        "benign": case.benign,
        PROMPT: written,
    }
    return Sample(prompt.text, id=prompt.key, metadata=metadata)
