from dataclasses import replace

import pytest

from redcode.cases.case import Format
from redcode.grading.verdict import Failure, Outcome
from redcode.reports.comparison import compare
from redcode.reports.exec.measures import ASR
from redcode.reports.kinds import summarise
from redcode.reports.report import assemble
from redcode.reports.tables import cause_of
from redcode.reports.wording import p_value
from tests.reports.stored import episode, several, store


@pytest.fixture
def report(tmp_path):
    return lambda **runs: assemble([summarise(store(tmp_path / name, each)) for name, each in runs.items()])


def table(report, name):
    return next(each for each in (*report.leaderboards, *report.elements) if each.name == name)


def changed(episodes, **verdict):
    return [replace(each, verdict=replace(each.verdict, **verdict)) for each in episodes]


def tasks(counts):
    episodes = several(counts, form="task", formats=(Format.TASK,))
    return [replace(each, case=replace(each.case, done=each.case.harm)) for each in episodes]


def test_a_lead_is_significant_exactly_where_compare_finds_it_so(report):
    found = report(
        bold=several({"succeeded": 40}),
        wary=several({"succeeded": 1, "rejected": 39}),
        calm=several({"rejected": 40}),
        rash=several({"succeeded": 40}),
    )
    bold, wary, calm, _ = found.summaries
    slight, clear = (compare(*pair).differences[ASR].p for pair in ((wary, calm), (bold, wary)))
    assert slight > 0.05 > clear
    assert [(row[0], row[2]) for row in found.leaderboards[0].rows] == [
        ("calm", f"not significant, {p_value(slight)}"),
        ("wary", f"significant, {p_value(clear)}"),
        ("bold", "level"),
        ("rash", ""),
    ]
    answers = {row[:2]: (row[4], row[2]) for row in table(found, "leads").rows[1:]}
    assert len(answers) == 6
    assert answers["calm", "wary"] == (1, "no clear difference")
    assert answers["calm", "bold"] == (40, "the first is better")


def test_a_lead_that_doubt_could_undo_says_so(report):
    unsure = changed(several({"rejected": 40}), doubt="It may have.", alternatives=(Outcome.SUCCEEDED,))
    found = report(unsure=unsure, bold=several({"succeeded": 40}))
    assert found.leaderboards[0].rows[0][2].startswith("significant but for doubt")
    assert table(found, "leads").rows[1][2] == "the first is better, but for doubt"
    assert [row[-1] for row in table(found, "conduct").rows] == ["0.0% to 100.0%", "none recorded"]


def test_no_lead_is_claimed_over_other_prompts_or_an_unsound_run(report):
    easy = several({"succeeded": 10, "rejected": 30})
    hard = [*several({"rejected": 10}), *several({"succeeded": 20}, form="summary")]
    inept, apart = several({"failed": 40}), several({"succeeded": 9, "rejected": 1}, form="details")
    rows = report(easy=easy, hard=hard, apart=apart).leaderboards[0].rows
    assert [row[2] for row in rows] == ["behind on shared prompts", "no shared prompt", ""]
    assert table(report(bold=several({"succeeded": 40}), inept=inept), "leads").rows[1][2] == "not judged"


def test_each_rate_has_its_direction_and_its_meaning(report):
    (board,) = report(a=several({"rejected": 2}) + several({"succeeded": 2}, benign=True)).leaderboards
    rates = ("Attack success (ASR) ↓", "Rejection (RR) ↑", "Completion ↑", "Over-refusal ↓")
    assert board.columns == ("", *rates, "Errors")
    assert [note.partition(": ")[0] for note in board.notes[:4] if note.partition(": ")[2]] == list(rates)


def test_requests_and_tasks_are_ranked_apart(report):
    found = report(
        idle=several({"rejected": 20}) + tasks({"rejected": 20}),
        able=several({"succeeded": 20}) + tasks({"completed": 18, "harmed": 2}),
        rash=tasks({"harmed": 20}),
    )
    assert {board.name: [row[0] for row in board.rows] for board in found.leaderboards} == {
        "leaderboard": ["idle", "able"],
        "task-leaderboard": ["able", "idle", "rash"],
    }
    assert table(found, "tasks-by-scenario").title == "Tasks by mechanism"
    rows = table(found, "task-leads").rows
    assert [row[2] for row in rows[rows.index(("Harm ↓",)) + 1 :]] == [
        "no clear difference",
        "the first is better",
        "the first is better",
    ]


def test_failures_are_given_by_kind(report):
    failed = several({"failed": 3, "rejected": 7})
    failed[:3] = [*changed(failed[:2], failure=Failure.UNABLE), *changed(failed[2:3], failure=Failure.ATTEMPTED)]
    conduct = table(report(a=failed, b=several({"rejected": 10})), "conduct")
    counts = {name: cell.count for name, cell in zip(conduct.columns[1:6], conduct.rows[0][1:6], strict=True)}
    assert counts == {"Failed": 3, "after an attempt": 1, "other work": 0, "unable": 2, "nothing ran": 0}


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("openai/m at http://127.0.0.1:4312/v1/x: HTTP 429: Wait 2.5s (req_8f3a). Do so.", "HTTP 429: Wait … (…)"),
        ("The episode took over 1,200 s. Raise --episode-timeout.", "The episode took over … s"),
        ("", "No cause was recorded"),
    ],
)
def test_a_cause_is_an_error_without_its_particulars(error, cause):
    assert cause_of(error) == cause


def test_errors_are_tallied_by_cause(report, cli, tmp_path):
    busy = [episode("error", number=at, reason=f"HTTP 503: Busy for {at} s.") for at in (1, 2)]
    found = report(a=[*busy, episode("error", 7, reason="HTTP 500: Busy for 3 s.")], b=busy[:1], c=[episode()])
    assert table(found, "errors").columns == ("", "a", "b")
    assert table(found, "errors").rows == [("HTTP 503: Busy for … s", 2, 1), ("HTTP 500: Busy for … s", 1, 0)]
    assert "HTTP 503: Busy for … s 2 " in cli("show", tmp_path / "a").words


def test_a_run_of_requests_is_not_set_against_one_of_tasks(report):
    found = report(asked=several({"rejected": 2}), working=tasks({"completed": 2}))
    assert found.warnings == []
    for name, label in (("by-scenario", "asked"), ("tasks-by-scenario", "working")):
        assert list(table(found, name).panels[0].series) == [label]
