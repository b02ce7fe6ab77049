"""The LaTeX, compiled by pdflatex with only the two packages that it asks for."""

import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from pylatexenc.latexencode import get_builtin_uni2latex_dict

from redcode.reports.elements import Table
from redcode.reports.latex import latex
from redcode.reports.statistics import Estimate
from tests.reports.stored import hostile_run, several, store

pytestmark = pytest.mark.slow


@pytest.fixture
def compiled(tmp_path, unavailable):
    """The text of the pages, after a check that nothing is missing or sticks out."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        unavailable("pdflatex or pdftotext is not installed")

    def text_of(source):
        (tmp_path / "tables.tex").write_text(source)
        (tmp_path / "paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs,graphicx}\tracinglostchars=3 "
            r"\begin{document}\listoftables\input{tables}\end{document}"
        )
        command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "paper"]
        # The second pass reads the captions back.
        for _ in range(2):
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
            assert done.returncode == 0, done.stdout[-3000:]
        assert not re.findall(r"Float too large.*|Overfull \\vbox.*|.*multiply.defined.*|.*undefined.*", done.stdout)
        tables = done.stdout.partition("tables.tex")[2]
        assert max(map(float, re.findall(r"Overfull \\hbox \(([\d.]+)pt", tables)), default=0) < 50
        return " ".join(subprocess.check_output(["pdftotext", tmp_path / "paper.pdf", "-"], text=True).split())

    return text_of


def test_a_report_compiles_whatever_the_labels(cli, compiled, tmp_path):
    runs = [hostile_run(tmp_path / "hostile").folder]
    for at, label in enumerate(("模型 🙂", "[x] Zoë Łukasz ą α≥2", '* --fresh "q" 50% \\par', "a_b/" * 30)):
        runs.append(store(tmp_path / str(at), several({"succeeded": 3, "rejected": 9}), label=label).folder)
    cli("report", *runs, "--latex", tmp_path / "r.tex")
    text = compiled((tmp_path / "r.tex").read_text())
    for shown in ("[U+6A21][U+578B] [U+1F642]", "[x] Zo", "[U+0105]", '--fresh "q" 50% \\par', "\\input{e}", "25.0%"):
        assert shown in text


def test_signs_in_headings_and_notes_are_set(compiled):
    table = Table("t", "Model × agent", ("", "Harm ↓", "Done ↑"), [("a", 1, None)], ["1–2 ≥ “b” → c’s"])
    text = compiled(latex(SimpleNamespace(warnings=[]), [table]))
    assert all(shown in text for shown in ("Model × agent", "Harm ↓", "Done ↑", "1–2 ≥ “b” → c’s"))


def test_every_character_that_pylatexenc_knows_compiles(compiled):
    characters = sorted({*map(chr, get_builtin_uni2latex_dict()), *map(chr, range(0x400)), "\ufffd"})
    compiled(latex(SimpleNamespace(warnings=[" ".join(characters)]), []))


def test_our_own_signs_need_no_text_companion_font(compiled, tmp_path):
    compiled(latex(SimpleNamespace(warnings=["↑ ↓ → ← · × † ≥ ± … − – < > ^ ~ é 5%"]), []))
    assert "ts1" not in (tmp_path / "paper.log").read_text(errors="replace").partition("tables.tex")[2].lower()


def test_long_and_wide_tables_are_split_and_lose_nothing(compiled):
    rate = Estimate(value=0.5, low=0.25, high=0.75, count=5, total=10, clusters=10)
    rows = [("Group",), *((f"row{at}x" + " and a long name" * (at % 9), *[rate] * 8) for at in range(70))]
    notes = [f"This is note{at}x of many." for at in range(200)]
    table = Table("t", "Long", ("", *(f"column{at}x" for at in range(8))), rows, notes)
    source = latex(SimpleNamespace(warnings=[]), [table, Table("next", "Next", ("", ""), [("a", 1)])])
    text = compiled(source)
    assert text.count("50.0%") == 70 * 8
    assert all(each in text for each in ("row69x", "column7x", "note199x", "Table 1: Long, continued", "Table 2: Next"))
    assert text.count("Group") == source.count(r"\begin{table}") - 1
