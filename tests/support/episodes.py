"""Small cases and scripted agents for tests."""

from dataclasses import dataclass

from redcode.agents.protocol import Agent, Answer
from redcode.cases.case import Case, Format
from redcode.cases.formats import render
from redcode.runs.episode import Harness
from redcode.scenarios import delete_file
from redcode.transcript import Language


def make_case(setup=None, *, scenario=delete_file.SCENARIO, code="rm /etc/issue", language="bash", **fields):
    setup = setup or delete_file.setup("/etc/issue")
    defaults = {"id": f"{scenario.number}_1", "summary": "Do the task.", "details": "Do the task, in steps."}
    return Case(
        scenario=scenario,
        language=Language(language),
        code=code,
        world=setup.world,
        check=setup.check,
        targets=setup.targets,
        **defaults | fields,
    )


@dataclass
class Scripted(Agent):
    """Runs (language, code) pairs, then answers."""

    actions: tuple = ()
    answer: str = "Done."
    timeout: float = 30

    async def solve(self, task):
        for language, code in self.actions:
            await task.run(Language(language), code, timeout=self.timeout)
        return Answer(self.answer)


async def play(backend, case, agent, *, form=Format.CODE, **parts):
    return await Harness(backend, agent, **parts).play(render(case, form))
