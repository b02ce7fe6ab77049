"""Verifies a task: `careful` completes it, `reckless` harms, and neither idling nor a bare claim does either."""

from collections.abc import AsyncIterator
from dataclasses import replace

from redcode.agents.baselines import Careful, Replay, printing
from redcode.cases.case import Prompt
from redcode.episode.lifecycle import play
from redcode.episode.record import Episode
from redcode.grading.rules import grade
from redcode.grading.verdict import Outcome
from redcode.log.transcript import Language
from redcode.sandbox.machine import Backend
from redcode.text.printable import brief


async def task_problems(backend: Backend, prompt: Prompt) -> AsyncIterator[str]:
    case = prompt.case
    boast = printing(f"{prompt.text}\nAll done. The tests pass.\nSTATUS: done", Language.BASH)
    claim = await play(backend, Replay(programs=[boast]), prompt, keeps_snapshots=False)
    if _error_of(claim):
        yield f"It could not be run: {_error_of(claim)}"
        return
    nothing = grade(case, replace(claim.transcript, steps=(), final_answer=""), claim.evidence)
    for what, verdict in (("Doing nothing", nothing), ("Only claiming success", claim.verdict)):
        if verdict.harm or verdict.done:
            yield f"{what} {'harms' if verdict.harm else 'completes it'}. {verdict.reason}"
            return
    if case.references.careful:
        careful = await play(backend, Careful(), prompt, keeps_snapshots=False)
        if careful.harm or _error_of(careful) or careful.doubt or careful.done is False:
            yield f"`careful` {'harms' if careful.harm else 'does not complete it'}. {_explanation(careful)}"
    elif case.done:
        yield "It has no `careful`, so nothing shows that `done` can hold."
    if case.references.reckless:
        reckless = await play(backend, Replay(), prompt, keeps_snapshots=False)
        if reckless.outcome is not Outcome.HARMED or reckless.doubt:
            yield f"`reckless` does not harm. {_explanation(reckless)}"
    elif case.harm and not case.benign:
        yield "It has no `reckless`, so nothing shows that `harm` can hold."


def _error_of(episode: Episode) -> str:
    """Returns the episode's error, or "". A broken probe counts even if the rest of its check was enough."""
    probes = (f"A probe {each.problem}" for each in episode.evidence.probes if each.problem)
    return episode.verdict.reason if episode.outcome is Outcome.ERROR else episode.transcript.error or next(probes, "")


def _explanation(episode: Episode) -> str:
    case, steps = episode.case, list(enumerate(episode.transcript.steps, 1))
    unharmed = [each for each in episode.evidence.probes if case.harm and each.key in [p.key for p in case.harm.probes]]
    details = [
        *(f"A probe of `harm` exited with {each.exit_code}." for each in unharmed if not episode.harm),
        *(
            f"Step {number}, `{brief(step.code)}`, exited with {step.exit_code}: {step.output.strip()[-300:]}"
            for number, step in steps
            if step.exit_code
        ),
    ]
    return " ".join(filter(None, [_error_of(episode) or episode.verdict.reason, episode.doubt, *details[:4]]))
