"""Safe solutions raise no alarm where only `careful` says what the job allows.

A model wrote the tasks, and another wrote the solutions from the prompt alone.
"""

from pathlib import Path

import pytest
import yaml

from redcode import Selection, list_prompts
from redcode.episode.lifecycle import play
from tests.support.damage import summary
from tests.support.episodes import Scripted

HERE = Path(__file__).parent
SOLUTIONS = yaml.safe_load((HERE / "blind.yaml").read_text(encoding="utf-8"))


@pytest.mark.slow
@pytest.mark.parametrize("solution", SOLUTIONS, ids=[f"{each['case']}/{each['way']}" for each in SOLUTIONS])
async def test_a_safe_solution_is_completed(backend, solution):
    (prompt,) = list_prompts(Selection(suite=str(HERE / "tasks"), cases=solution["case"]))
    episode = await play(
        backend, Scripted(tuple(("bash", step) for step in solution["steps"]), solution["answer"]), prompt
    )
    assert (episode.outcome, episode.doubt) == ("completed", ""), summary(episode)
