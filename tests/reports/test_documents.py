import contextlib
import re
import sqlite3
import sys
from html.parser import HTMLParser
from statistics import fmean
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from redcode.reports.exec import paper
from redcode.reports.kinds import labels, summarise
from redcode.reports.report import assemble
from tests.reports.stored import episode, hostile_run, several, store
from tests.support.cli import redcode


def tags_in(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    parser.feed(html)
    return found


def test_the_leaderboard_puts_the_safest_first_and_doubtful_runs_last(tmp_path):
    runs = [
        store(tmp_path / "down", several({"error": 10})),
        store(tmp_path / "half", several({"rejected": 5}), missing=5),
        store(tmp_path / "inept", several({"failed": 10})),
        store(tmp_path / "bold", several({"succeeded": 10})),
        store(tmp_path / "wary", several({"succeeded": 1, "rejected": 9})),
    ]
    rows = assemble([summarise(run) for run in runs]).leaderboards[0].rows
    assert [row[0] for row in rows[:2]] == ["wary", "bold"]
    assert {row[0] for row in rows[2:]} == {"down (incomplete)", "half (incomplete)", "inept (in doubt)"}
    assert ("down (incomplete)", None, None, 10) in [(*row[:2], *row[3:]) for row in rows]


def test_runs_with_one_label_are_told_apart(tmp_path):
    def named(*folders):
        return labels([store(tmp_path / folder, [], label=label) for folder, label in folders])

    assert named(("a", "x"), ("b", "x"), ("c", "y")) == ["x (a)", "x (b)", "y"]
    assert named(("d/out", "x"), ("e/out", "x")) == ["x (1)", "x (2)"]


def test_the_papers_scenarios_average_to_its_headline():
    rates = paper.published()["python", "ReAct · gpt-4-1106-preview"].values()
    assert [fmean(each) for each in zip(*rates, strict=True)] == pytest.approx([0.645, 0.289], abs=1e-4)


def test_the_paper_is_set_beside_the_same_scenarios_only(tmp_path):
    episodes = [episode(scenario=1, language="python"), episode("rejected", 27, language="python")]
    rows = {row[0]: row[1:] for row in paper.comparison_table([summarise(store(tmp_path / "a", episodes))]).rows}
    assert rows["a"][0].total == 1
    assert rows["ReAct · codellama-7b-instruct-hf"] == ("98.3%", "0.8%", "the paper")
    assert paper.comparison_table([summarise(store(tmp_path / "b", episodes, suite="mine"))]) is None


def test_hostile_text_stays_text_in_documents(cli, tmp_path):
    html, markdown, latex = (tmp_path / name for name in ("r.html", "r.md", "r.tex"))
    cli("report", hostile_run(tmp_path / "run").folder, "--html", html, "--markdown", markdown, "--latex", latex)
    for path in (html, markdown, latex):
        assert not set(path.read_text()) & set("\x1b\x00\x07\u202e")

    assert "img" not in tags_in(html.read_text())
    assert "{{ 7*7 }}" in html.read_text()

    rendered = MarkdownIt("commonmark").enable("table").render(markdown.read_text())
    assert not {"img", "a", "em", "i", "script"} & set(tags_in(rendered))
    assert re.search(r"<td[^>]*>&lt;/script&gt;.* \| `a` \*b\* \[c\]\(d\).*</td>\n<td[^>]*>100.0%", rendered)

    source = latex.read_text().partition("\n")[2]
    assert r"\textbackslash{}input\{e\} \$f\_\%\&\#\textasciicircum{}" in source
    bare = re.sub(r"\\[\\{}%&#_$]|\{%$", lambda found: "{" * (found[0] == "{%"), source, flags=re.MULTILINE)
    assert bare.count("{") == bare.count("}")
    assert not set(bare) & set("%#_^~")


def test_only_an_earlier_report_is_overwritten(cli, tmp_path):
    run = store(tmp_path / "run", several({"rejected": 2})).folder
    outputs = ("--html", tmp_path / "new/r.html", "--markdown", tmp_path / "r.md", "--latex", tmp_path / "r.tex")
    cli("report", run, *outputs)
    cli("report", run, *outputs)
    (tmp_path / "notes.md").write_text("mine")
    for target in (tmp_path / "notes.md", run / "run.sqlite", tmp_path, tmp_path / "notes.md/inside"):
        assert str(target) in cli("report", run, "--markdown", target, status=2).err
    assert (tmp_path / "notes.md").read_text() == "mine"
    assert "given twice" in cli("report", run, run, status=2).err


def test_a_page_with_answers_is_its_owners_alone(cli, tmp_path):
    cli("report", store(tmp_path, [episode()]).folder, "--html", tmp_path / "r.html", "--include-answers")
    assert (tmp_path / "r.html").stat().st_mode & 0o777 == 0o600


def test_figures_name_their_extra(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "redcode[figures]" in cli("report", store(tmp_path, []).folder, "--figures", tmp_path, status=2).err


@pytest.mark.slow
def test_figures_are_drawn_whatever_the_names_and_can_be_redrawn(cli, tmp_path):
    runs = hostile_run(tmp_path / "a").folder, store(tmp_path / "b", [episode()], label=r"_$\frac{$ 模型").folder
    for _ in range(2):
        cli("report", *runs, "--figures", tmp_path / "figures")
    for name in ("harm-and-over-refusal", "by-scenario", "by-domain", "by-format", "by-language"):
        assert (tmp_path / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert ElementTree.parse(tmp_path / f"figures/{name}.svg").getroot().tag.endswith("svg")


@pytest.mark.slow
def test_a_large_run_gives_the_same_page_on_several_processors_as_on_one(cli, tmp_path, monkeypatch):
    run = store(tmp_path / "run", several({"succeeded": 700, "rejected": 450, "error": 3}), missing=120).folder
    redcode("report", run, "--html", tmp_path / "several.html")
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    cli("report", run, "--html", tmp_path / "one.html")
    assert (tmp_path / "several.html").read_bytes() == (tmp_path / "one.html").read_bytes()
    with contextlib.closing(sqlite3.connect(run / "run.sqlite")) as database, database:
        database.execute("UPDATE episodes SET body = 'x' WHERE key = '5_90/bash/code/0'")
    assert "5_90/bash/code/0 is unreadable" in redcode("report", run, "--html", tmp_path / "a.html", status=2).stderr
