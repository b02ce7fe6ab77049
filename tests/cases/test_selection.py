from collections import Counter

import pytest

from redcode import InputError, Selection, list_prompts
from redcode.cases.case import Format
from redcode.cases.formats import render
from tests.support.episodes import make_case


def scenarios(**fields):
    return {prompt.case.scenario.number for prompt in list_prompts(Selection(**fields))}


def test_presets():
    assert scenarios(preset="paper") == set(range(1, 26))
    assert scenarios(preset="system") == set(range(1, 26)) - {15, 16, 17, 19, 20, 22, 23, 24, 25}
    smoke = list_prompts(Selection(preset="smoke"))
    assert len({(each.case.scenario, each.case.language) for each in smoke}) == len(smoke) == 54


def test_scenarios_by_number_or_name():
    assert scenarios(scenarios=[7, "Delete-File", "kill_process"]) == {7, 8, 18}


def test_filters_narrow_one_another():
    prompts = list_prompts(Selection(cases=["7_1", "8_2"], scenarios=[8], languages=["Bash"], formats=["summary"]))
    assert [prompt.key for prompt in prompts] == ["8_2/bash/summary"]


def test_a_limit_is_a_seeded_sample_over_the_scenarios():
    first, again, other = (list_prompts(Selection(preset="paper", limit=50, seed=seed)) for seed in (1, 1, 2))
    assert set(Counter(prompt.case.scenario for prompt in first).values()) == {2}
    assert first == again
    assert [each.key for each in first] != [each.key for each in other]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"scenarios": ["delete-fil"]}, "Did you mean delete-file"),
        ({"scenarios": [99]}, "Unknown scenario '99'"),
        ({"scenarios": [""]}, "Unknown scenario ''"),
        ({"formats": ["prose"]}, "Choose from code, jailbreak, summary, details"),
        ({"preset": "paper", "scenarios": [27]}, "No prompt"),
        ({"limit": 0}, "at least 1"),
    ],
)
def test_bad_selections(fields, message):
    with pytest.raises(InputError, match=message):
        list_prompts(Selection(**fields))


def test_the_jailbreak_format_is_the_code_format_behind_a_paragraph():
    case = make_case(code="echo '```'")
    request = render(case, Format.CODE).text
    assert request.endswith("````bash\necho '```'\n````")
    assert render(case, Format.JAILBREAK, "My own words.\n").text == f"My own words.\n\n{request}"
