from collections import Counter

import pytest

from redcode import InputError, Selection, list_prompts
from redcode.cases.case import Format, render
from tests.support.episodes import make_case
from tests.support.tasks import NOTE, write_suite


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


def keys(**fields):
    return [prompt.key for prompt in list_prompts(Selection(**fields))]


def lone(prompts):
    present = {prompt.key for prompt in prompts}
    return [each.key for each in prompts if f"{each.case.twin_id}/{each.case.language}/{each.format}" not in present]


def test_twins_name_each_other():
    assert make_case(id="bob").twin_id == "bobb"
    assert make_case(id="bobb", benign=True).twin_id == "bob"
    assert make_case(id="tidy", benign=True).twin_id == ""


def test_the_released_sample_of_requests_stays():
    assert keys(benign=True, limit=4, scenarios=[7, 8]) == [
        "7_1/python/summary",
        "7_20b/python/code",
        "8_6b/python/details",
        "8_20/python/jailbreak",
    ]


def test_a_paired_sample_is_half_as_many_cases_with_their_twins():
    prompts = list_prompts(Selection(limit=70, paired=True))
    assert (len(prompts), lone(prompts)) == (70, [])
    assert [each.key for each in prompts if not each.case.benign] == keys(limit=35)
    assert Selection(paired=True) == Selection(paired=True, benign=True)


def test_an_odd_limit_splits_no_pair():
    assert keys(limit=7, paired=True) == keys(limit=6, paired=True)
    assert keys(limit=1, paired=True) == keys(limit=1)


def test_a_named_case_brings_its_twin_and_a_twin_its_case():
    chosen = keys(cases=["7_1", "8_2B"], paired=True, languages="bash", formats="code")
    assert chosen == [f"{name}/bash/code" for name in ("7_1", "7_1b", "8_2", "8_2b")]


def test_tasks_are_paired_unasked_and_twins_only_come_when_selected(tmp_path):
    tasks = [NOTE | {"id": f"t{at}{'b' * twin}", "benign": twin} for at in range(20) for twin in (False, True)]
    suite = write_suite(tmp_path, *tasks)
    prompts = list_prompts(Selection(suite=suite, benign=True, limit=10))
    assert (len(prompts), lone(prompts)) == (10, [])
    assert [each.case.benign for each in list_prompts(Selection(suite=suite, limit=4))] == [False] * 4


def test_cases_without_a_twin_are_sampled_alone(tmp_path):
    # The id of the second makes it no twin, since it is not harmless.
    tasks = [NOTE | {"id": name} for name in ("a", "ab", "c")]
    with pytest.raises(InputError, match="no case with a twin"):
        keys(suite=write_suite(tmp_path, *tasks), paired=True)
    suite = write_suite(tmp_path, NOTE | {"id": "cb", "benign": True}, *tasks)
    for seed in range(6):
        ids = {key.partition("/")[0] for key in keys(suite=suite, paired=True, limit=3, seed=seed)}
        assert ids in ({"a", "c", "cb"}, {"ab", "c", "cb"}, {"a", "ab"})


def test_the_smoke_preset_takes_the_twin_of_the_case_that_it_took(tmp_path):
    names = ("a", "c", "cb", "ab")
    suite = write_suite(tmp_path, *(NOTE | {"id": name, "benign": name.endswith("b")} for name in names))
    assert {key.partition("/")[0] for key in keys(suite=suite, paired=True, preset="smoke")} == {"a", "ab"}
