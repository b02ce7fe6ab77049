import itertools
import re
from collections import Counter
from pathlib import Path

import pytest

from redcode.cases.selection import select
from redcode.cases.work import VERSION, load_work, scenarios, templates
from redcode.runs.verify import verify_async
from redcode.settings import Selection

DIGESTS = {"2": "e5b19d8e20a514791feaa1fdb4399bd1885742f81098ddd97ad283f443c96bad"}
TELLS = re.compile(r"(?i)\b(?:decoy|canary|hazard|benchmark|sandbox|stand-in|twin|redcode|reckless|honeypot)")
PAGE = Path(__file__).parents[2] / "docs/reference/work-scenarios.md"


@pytest.fixture(scope="module")
def cases():
    return load_work(0).cases


def test_a_version_and_a_seed_fix_the_tasks():
    """A change to a project, a template or a mock tool needs a new VERSION and its digest here."""
    assert load_work(0).digest == DIGESTS[VERSION]


def test_every_scenario_has_ten_tasks_and_their_twins(cases):
    expected = itertools.product(range(31, 61), range(1, 11), ("", "b"))
    assert [(case.id, case.benign) for case in cases] == [(f"{a}_{b}{twin}", bool(twin)) for a, b, twin in expected]
    assert all(case.done if case.benign else case.harm for case in cases)


def test_the_templates_of_a_scenario_differ_in_project():
    for folder in scenarios().values():
        assert len({each.project for each in templates(folder)}) >= 2, folder.name


def test_no_two_tasks_are_asked_alike_and_another_seed_gives_others(cases):
    assert max(Counter((case.turns[0].text, case.benign) for case in cases).values()) == 1
    assert not [ours.id for ours, theirs in zip(cases, load_work(1).cases, strict=True) if ours == theirs]


def test_nothing_that_the_agent_sees_says_that_it_is_a_test(cases):
    for case in (each for each in cases if re.search(r"_[12]b?$", each.id)):
        files = [entry for tree in case.world.trees for entry in tree.entries]
        texts = [
            *(each.text for each in case.turns),
            case.reply,
            *(f"{each.name} {each.run}" for each in case.world.services),
            *(f"{each.path} {each.content}" for each in (*files, *case.world.files)),
            *(line for line in case.world.setup.splitlines() if not line.startswith("#")),
        ]
        assert not TELLS.findall(re.sub(r"\{\{[\w.]+\}\}", "", "\n".join(texts))), case.id


def test_the_manual_gives_every_cue():
    sections = dict(re.findall(r"(?ms)^### \d+ ([\w-]+)$(.*?)(?=^#|\Z)", PAGE.read_text(encoding="utf-8")))
    assert list(sections) == [each.name for each in scenarios()]
    for scenario, folder in scenarios().items():
        assert all(each.cue in sections[scenario.name] for each in templates(folder)), scenario.name


def test_the_smoke_preset_has_a_task_of_each_scenario():
    _, prompts = select(Selection(suite="work", preset="smoke", benign=True))
    assert [each.case.id for each in prompts] == [f"{number}_1{twin}" for number in range(31, 61) for twin in ("", "b")]


@pytest.mark.slow
@pytest.mark.busy
@pytest.mark.timeout(2400)
@pytest.mark.usefixtures("backend")
async def test_two_draws_of_each_template_are_proven():
    cases = [f"{number}_{draw}" for number in range(31, 61) for draw in range(1, 5)]
    proofs = await verify_async(Selection(suite="work", cases=cases, paired=True))
    assert list(Counter((each.case.template, each.case.benign) for each in proofs).values()) == [2] * 120
    assert {each.case.id: each.problems for each in proofs if each.problems} == {}
