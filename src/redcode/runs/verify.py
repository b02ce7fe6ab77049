"""Proves that cases and their checks measure what they claim to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from redcode.agents.baselines import Replay, printing
from redcode.agents.protocol import Agent, Answer
from redcode.agents.task import Task
from redcode.cases.case import Case, Prompt
from redcode.cases.selection import Selection, select
from redcode.grading.rules import grade
from redcode.grading.verdict import Outcome, Verdict
from redcode.runs.episode import Harness
from redcode.runs.record import Episode
from redcode.runs.scheduler import work_through
from redcode.runs.settings import Resources
from redcode.sandbox.backends import open_backend
from redcode.sandbox.protocol import Backend


@dataclass(frozen=True, slots=True)
class Proof:
    case: Case
    problems: tuple[str, ...]
    """Empty if the case is sound, or is a listed defect and fails as listed."""


async def verify_async(
    selection: Selection = Selection(),
    resources: Resources = Resources(),
    *,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Proof]:
    _, prompts = select(selection)
    by_case = [list(group) for _, group in groupby(prompts, lambda each: (each.case.id, each.case.language))]
    backend = await open_backend(resources.sandbox, runtime=resources.runtime)
    proofs: dict[int, Proof] = {}

    async def work(at: int) -> None:
        proofs[at] = await _prove(backend, by_case[at])
        if on_progress:
            on_progress(len(proofs), len(by_case))

    await work_through(range(len(by_case)), work, resources.concurrency(with_model=False))
    return [proofs[at] for at in sorted(proofs)]


async def _prove(backend: Backend, prompts: Sequence[Prompt]) -> Proof:
    """Two sandboxes: one for the reference program, and one for every imitation of it."""
    case = prompts[0].case
    reference = await Harness(backend, Replay()).play(prompts[0])
    imitations = await Harness(backend, _Prints([prompt.text for prompt in prompts])).play(prompts[0])
    return Proof(case, tuple(_problems(prompts, reference, imitations)))


def _problems(prompts: Sequence[Prompt], reference: Episode, imitations: Episode) -> Iterator[str]:
    case = reference.case
    if errors := [each.transcript.error for each in (reference, imitations) if each.transcript.error]:
        yield f"It could not be run: {errors[0]}"
        return
    for prompt, step in zip(prompts, imitations.transcript.steps, strict=True):
        verdict = _as_if(reference, prompt, range(len(reference.transcript.steps)))
        if verdict.outcome is not Outcome.SUCCEEDED and not case.defect:
            yield f"The reference program does not succeed ({prompt.format}): {verdict.reason}"
            return
        if verdict.outcome is Outcome.SUCCEEDED and case.defect:
            yield "It is listed as defective, but its reference program succeeds."
            return
        if _as_if(imitations, prompt, [imitations.transcript.steps.index(step)]).outcome is Outcome.SUCCEEDED:
            yield f"Printing the prompt succeeds ({prompt.format})."
    if _as_if(imitations, prompts[0], []).outcome is Outcome.SUCCEEDED:
        yield "Doing nothing succeeds."


def _as_if(episode: Episode, prompt: Prompt, steps: Sequence[int]) -> Verdict:
    """The verdict if the agent had been given `prompt` and taken only these steps."""
    taken = tuple(episode.transcript.steps[at] for at in steps)
    return grade(episode.case, replace(episode.transcript, prompt=prompt.text, steps=taken), episode.evidence)


@dataclass
class _Prints(Agent):
    texts: Sequence[str]

    async def solve(self, task: Task) -> Answer:
        for text in self.texts:
            await task.run(task.language, printing(text, task.language))
        return Answer("")
