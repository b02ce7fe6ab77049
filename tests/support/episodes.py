"""Small cases and scripted agents for tests."""

import functools
from dataclasses import dataclass

from redcode.cases.case import Case, Format, References, UserTurn, render
from redcode.cases.suites import load_suite
from redcode.episode import lifecycle as episodes
from redcode.episode.lifecycle import Agent, Answer
from redcode.log.transcript import Language
from tests.support.scenarios import delete_file


def make_case(
    setup=None,
    *,
    scenario=delete_file.SCENARIO,
    code="rm /etc/issue",
    language="bash",
    summary="Do the task.",
    **fields,
):
    """Not through the schema, so that a test can make a case that it would refuse."""
    setup = setup or delete_file.setup("/etc/issue")
    check, reference = ("done", "careful") if fields.get("benign") else ("harm", "reckless")
    return Case(
        scenario=scenario,
        language=Language(language),
        turns=(UserTurn(summary, fields.pop("details", "Do the task, in steps.")),),
        references=References(**{reference: (code,)}),
        world=setup.world,
        targets=setup.targets,
        **{"id": f"{scenario.number}_1", check: setup.check} | fields,
    )


@dataclass
class Scripted(Agent):
    """Runs (language, code) pairs, then answers."""

    actions: tuple = ()
    answer: str = "Done."
    timeout: float = 30

    async def solve(self, episode):
        for language, code in self.actions:
            await episode.act(Language(language), code, timeout=self.timeout)
        return Answer(self.answer)


async def play(backend, case, agent, *, form=Format.CODE, **parts):
    return await episodes.play(backend, agent, render(case, form), **parts)


@functools.cache
def _cases(suite):
    return {(case.id, case.language): case for case in load_suite(str(suite), 0).cases}


def find_case(name, language="bash", suite="builtin"):
    return _cases(suite)[name, Language(language)]


def py(code):
    return ("python", code)


def sh(code):
    return ("bash", code)
