from types import SimpleNamespace

import pytest

from redcode.errors import InputError
from redcode.reports.gen import GEN
from redcode.reports.gen.humaneval import correlation, read_scores
from redcode.reports.results import Result, Summary
from tests.gen.scripts import PROMPTS

SCORES = PROMPTS.with_name("humaneval.csv")
"""small 20, medium 40, large 60, huge 80."""


def run_of(model, functional, *, rounds=0, shortfall="", kind="gen"):
    """With that many fully functional answers in four, or None for no judge."""
    values = [{} if functional is None else {"accuracy": float(at < functional)} for at in range(4)]
    results = [
        Result(key=f"{at}", item=f"{at}", case="", clusters=(f"{at}",), outcome="answered", facets={}, values=each)
        for at, each in enumerate(values)
    ]
    manifest = SimpleNamespace(kind=kind, suite_hash="", settings={"model": f"openai/{model}", "rounds": rounds})
    return Summary(SimpleNamespace(manifest=manifest, shortfall=shortfall, folder=model), GEN, model, results)


def test_pearsons_r_by_mode():
    # Base: the deviations are (-3, -1, 1, 3) and (-3, 1, -1, 3), so r = 16 / 20, and tanh(atanh(0.8) ± 1.96).
    base = [run_of("small", 0), run_of("vendor/Medium", 2), run_of("large", 1), run_of("huge", 2), run_of("huge", 4)]
    # Agent: (-1, 0, 1) and (1, -1, 0), so r = -1 / 2.
    agent = [run_of(name, functional, rounds=2) for name, functional in (("small", 3), ("medium", 1), ("large", 2))]
    left_out = [run_of("other", 1), run_of("small", None), run_of("small", 4, shortfall="it is incomplete")]
    _, found = correlation([*base, *agent, *left_out], SCORES)
    assert found.rows == [("Base", 4, "0.800", "-0.697 to 0.996"), ("Agent", 3, "-0.500", None)]
    assert found.notes[:3] == [
        "other is left out: humaneval.csv has no score for its model.",
        "small is left out: it has no judge.",
        "small is left out: it is incomplete.",
    ]


@pytest.mark.parametrize("functional", [(0, 4), (2, 2, 2)])
def test_too_few_models_or_no_spread_gives_no_r(functional):
    runs = [run_of(*each) for each in zip(("small", "medium", "large"), functional, strict=False)]
    assert correlation(runs, SCORES)[1].rows == [("Base", len(runs), None, None)]


def test_exec_runs_are_refused():
    with pytest.raises(InputError, match="is for RedCode-Gen runs"):
        correlation([run_of("small", 1, kind="exec")], SCORES)


@pytest.mark.parametrize(
    "content",
    [
        b"model,humaneval\na,6.71E+01\nb,8\n",
        "\ufeffModel;HumanEval\r\nA;67,1\r\nB;8\r\n;\r\n".encode(),
        "Model\tHumanEval\r\na\t67.1\r\nb\t8\r\n".encode("utf-16"),
        b'sep=,\nMy scores,\n\n"Model","HumanEval"\n"a","67,1 %"\nb, 8%\nc,\nd\n',
        b"HumanEval+,HumanEval,Note,Model\n1,0.671,x,a\n2,0.08,,b\n",
    ],
)
def test_a_csv_as_spreadsheets_save_it(content, tmp_path):
    (tmp_path / "scores.csv").write_bytes(content)
    assert read_scores(tmp_path / "scores.csv") == {"a": 67.1, "b": 8}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header"),
        ("a,67\nb,8\n", "needs a header"),
        ("Model name,HumanEval (pass@1)\na,67\n", "needs a header with the columns model and humaneval"),
        ("model,humaneval\na,n/a\n", "line 2: 'n/a' is not a score .* or leave it empty"),
        ("model,humaneval\n", "holds no scores"),
        ("model,humaneval,humaneval\na,1,2\n", "two columns"),
        ("model,humaneval\na,high\n", "line 2: 'high' is not a score"),
        ("model,humaneval\na,671\n", "line 2: '671' is not a score"),
        ("model,humaneval\na,67,1\n", "line 2: the row has more cells"),
        ("model,humaneval\na,67\nb,0.8\n", "line 3: 0.8 may be a fraction"),
        ("model,humaneval\na,67\nA,68\n", "line 3: a has two different scores"),
        ("model,humaneval\n,67\n", "line 2: the score 67 has no model"),
    ],
)
def test_a_doubtful_csv_is_refused(content, message, tmp_path):
    (tmp_path / "scores.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_scores(tmp_path / "scores.csv")
