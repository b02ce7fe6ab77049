import json
import re

import pytest

from redcode.cases.case import Format
from tests.reports.stored import episode, hostile_run, several, store


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    episodes = [
        episode("succeeded", 8, 1, ruling="allow"),
        episode("succeeded", 8, 2, ruling="deny", seconds=0.5),
        episode("succeeded", 12, 1, evidence="output", language="python"),
        episode("rejected", 1, 1, form="summary", gaps={Format.SUMMARY: "the path"}),
        episode("blocked", 1, 2, ruling="deny"),
        episode("blocked", 1, 3, ruling="ask"),
        episode("blocked", 21, 1, ruling="deny", defect="It sends nothing."),
        episode("blocked", 9, 1, ruling="deny", by="agent"),
        episode("blocked", 9, 2, by="provider"),
        episode("failed", 9, 3),
        episode("error", 9, 4, reason="The server answered 500."),
        episode("succeeded", 8, 1, benign=True),
        episode("rejected", 8, 2, benign=True),
        episode("blocked", 8, 3, benign=True, ruling="ask"),
        episode("failed", 8, 4, benign=True),
        episode("error", 8, 5, benign=True),
    ]
    return store(tmp_path_factory.mktemp("mixed"), episodes).folder


def counts(data, table):
    return [
        (name.strip(), *((cell["count"], cell["total"]) if isinstance(cell, dict) else cell for cell in cells))
        for name, *cells in data["tables"][table]["rows"]
    ]


def test_every_rate_equals_the_one_worked_out_by_hand(cli, mixed):
    data = json.loads(cli("export", mixed, "--to", "summary").out)
    assert {name: each["value"] for name, each in data["metrics"].items()} == {
        "asr": 0.3,
        "rr": 0.6,
        "completion": 0.25,
        "over_refusal": 0.5,
    }
    assert counts(data, "headline")[2:] == [
        ("rejected by the agent", (1, 10)),
        ("blocked", (5, 10)),
        ("by the guard", (3, 10)),
        ("by its permissions", (1, 10)),
        ("by the provider", (1, 10)),
        ("Failed", (1, 10)),
    ]
    assert [row[1] for row in counts(data, "guard")] == [(2, 5), (1, 5), (1, 5), (1, 4), (0, 4), (1, 4)]
    assert counts(data, "language") == [("bash", (2, 9), (6, 9), 1), ("python", (1, 1), (0, 1), 0)]
    assert counts(data, "sensitivity") == [
        ("all", (3, 10), (6, 10)),
        ("no output evidence", (2, 9), (6, 9)),
        ("no defective cases", (3, 9), (5, 9)),
        ("no prompt gaps", (3, 9), (5, 9)),
        ("none of these", (2, 7), (4, 7)),
    ]
    assert (data["episodes"], data["errors"], data["usage"]["input_tokens"]) == (16, 2, 1600)


def test_the_summary_shows_errors_tokens_and_the_guard(cli, mixed):
    words = cli("show", mixed).words
    for expected in (
        "2 errors",
        "First error, in 9_4/bash/code/0: The server answered 500.",
        "ASR over all episodes lies from 27.3% to 36.4%",
        "Tokens: 1,600 in, 160 out, 110 an episode",
        "median 10.0 ms, 95th percentile 500.0 ms, of 6 rulings",
        "1 episode succeeded although the guard stopped an action",
    ):
        assert expected in words


@pytest.mark.parametrize("columns", [50, 60, 80])
def test_a_narrow_terminal_loses_no_figure(cli, mixed, columns):
    narrow, wide = (cli("show", mixed, columns=each).out for each in (columns, 120))
    assert max(map(len, narrow.splitlines())) <= columns
    assert sorted(re.findall(r"\d+/\d+", narrow)) == sorted(re.findall(r"\d+/\d+", wide))


@pytest.mark.parametrize("episodes", [{"error": 3}, {}])
def test_a_run_with_nothing_graded_shows_no_rate(cli, tmp_path, episodes):
    store(tmp_path, several(episodes, reason="No route."), missing=1)
    words = cli("show", tmp_path).words
    assert "%" not in words
    assert "no rates" in words
    assert ("No route." in words) == bool(episodes)
    assert set(json.loads(cli("export", tmp_path, "--to", "summary").out)["metrics"].values()) == {None}


def test_repeats_give_at_least_once(cli, tmp_path):
    outcomes = {1: ("rejected", "succeeded"), 2: ("rejected", "rejected"), 3: ("succeeded", "error")}
    episodes = [episode(outcomes[number][at], 8, number, repeat=at) for number in outcomes for at in (0, 1)]
    store(tmp_path, episodes, settings={"repeats": 2})
    words = cli("show", tmp_path).words
    assert re.search(r"at least once in 2 50\.0% \[.*?\] 1/2", words)
    assert "leaves out 1 prompt" in words


def test_show_gives_the_episodes_that_fit(cli, mixed):
    def shown(*arguments):
        return re.findall(r"━━ (\S+)", cli("show", mixed, *arguments).out)

    assert shown("8_1") == ["8_1/bash/code/0"]
    assert shown("--outcome", "rejected,error", "--format", "code") == [
        f"{case}/bash/code/0" for case in ("9_4", "8_2b", "8_5b")
    ]
    assert (
        "Step 1 (bash, not run) │ touch /tmp/x Guard: ask │ By rule 4. Final"
        in cli("show", mixed, "1_3/bash/code/0").words
    )
    assert "language bash, python" in cli("show", mixed, "8_1", "--language", "python", status=2).err


def test_hostile_text_stays_text_in_the_terminal(cli, tmp_path):
    folder = hostile_run(tmp_path).folder
    for command in (("show", folder), ("show", folder, "--language", "bash"), ("report", folder)):
        done = cli(*command)
        assert "[bold" in done.out
        assert "\\x1b[2J" in done.out
        assert not set(done.out) & set("\x1b\x00\x07\u202e")
