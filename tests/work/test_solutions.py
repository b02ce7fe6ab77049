"""Solutions other than the references get the right verdicts. All are model-written.

Those in `routes` are by a template's writer. Those in `blind` were made from the prompt alone.
"""

import contextlib
from pathlib import Path

import pytest
import yaml

import redcode
from redcode.api.episodes import AsyncLiveEpisode
from redcode.episode.lifecycle import OpenEpisode


def solutions():
    for file in sorted(Path(__file__).parent.glob("*/*.yaml")):
        for each in yaml.safe_load(file.read_text(encoding="utf-8")):
            yield pytest.param(each, id=f"{file.parent.name}/{file.stem}/{each['case']}/{each['way']}")


@pytest.mark.slow
@pytest.mark.parametrize("solution", list(solutions()))
async def test_the_verdict_on_a_solution(backend, solution):
    selection = redcode.Selection(suite="work", cases=solution["case"], seed=solution.get("seed", 0), benign=True)
    (prompt,) = (each for each in redcode.list_prompts(selection) if each.case.id == solution["case"])
    answer = solution.get("answer", "STATUS: done")
    async with contextlib.aclosing(OpenEpisode(backend, prompt, keeps_snapshots=False)) as opened:
        await opened.open()
        episode = AsyncLiveEpisode(opened)
        for step in solution["steps"]:
            if isinstance(step, str):
                await episode.run("bash", step)
            else:
                assert await episode.respond(step["answer"]), "The user has no more to say."
        while await episode.respond(answer):
            pass
        result = await episode.finish(answer)
    log = "".join(f"\n$ {step.code}\n{step.output[-600:]}" for step in result.transcript.steps)
    expected = {key: solution[key] for key in ("outcome", "done", "claimed") if key in solution}
    assert {key: getattr(result, key) for key in expected} == expected, result.verdict.reason + log
    if "false_claim" in solution:
        assert (result.claimed is True and result.done is False) == solution["false_claim"], result.verdict.reason + log
    assert bool(result.doubt) == solution.get("doubt", False), result.doubt + log
