import itertools
import math
import re
from dataclasses import replace

import pytest

from redcode.reports import figures
from redcode.reports.drawing import MARGIN, run_colour, spread
from tests.reports.stored import episode, store


@pytest.fixture
def scatter_only(monkeypatch):
    """The other charts take most of the time."""
    draw = figures.write_figures
    monkeypatch.setattr(
        figures,
        "write_figures",
        lambda report, folder: draw(
            replace(report, elements=[each for each in report.elements if each.name == "harm-and-over-refusal"]), folder
        ),
    )


def twinned(folder, **fields):
    return store(folder, [episode(), episode(benign=True)], **fields).folder


@pytest.mark.slow
def test_a_pdf_has_truetype_fonts_and_is_drawn_the_same_again(cli, tmp_path, scatter_only):
    run, pdf = twinned(tmp_path / "run", label="Zoë 模型"), tmp_path / "f/harm-and-over-refusal.pdf"
    cli("report", run, "--figures", pdf.parent)
    first = pdf.read_bytes()
    assert b"/FontFile2" in first and b"/Type3" not in first and b"CreationDate" not in first
    assert str(pdf) in cli("report", run, "--figures", pdf.parent).out
    assert pdf.read_bytes() == first
    assert "Zoë [U+6A21][U+578B]" in pdf.with_suffix(".svg").read_text()


@pytest.mark.slow
def test_a_pdf_of_the_users_is_left_and_the_rest_is_drawn(cli, tmp_path, scatter_only, caplog):
    (pdf := tmp_path / "harm-and-over-refusal.pdf").write_bytes(b"%PDF-1.4 /Creator (Inkscape)")
    assert ".png" in cli("report", twinned(tmp_path / "run"), "--figures", tmp_path).out
    assert pdf.read_bytes().endswith(b"(Inkscape)") and "left as it is" in caplog.text


@pytest.mark.slow
def test_equal_points_all_show(cli, tmp_path, scatter_only):
    from matplotlib import colors, image

    runs = [twinned(tmp_path / str(at), label=f"{'a long name ' * 8}ending{at}") for at in range(6)]
    cli("report", *runs, "--figures", tmp_path)
    pixels = image.imread(tmp_path / "harm-and-over-refusal.png")[..., :3]
    # The legend, which has the same markers, is above the first line of the grid.
    grid = (abs(pixels - colors.to_rgb("#e4e4e4")).max(axis=2) < 0.02).mean(axis=1) > 0.1
    axes = pixels[grid.argmax() - 80 :]
    for at in range(6):
        assert (abs(axes - colors.to_rgb(run_colour(at))).max(axis=2) < 0.02).sum() > 50
    assert len(set(re.findall(r"ending\d", (tmp_path / "harm-and-over-refusal.svg").read_text()))) == 6


@pytest.mark.parametrize("crowd", [[(0, 100)] * 40, [(50, 50), (51, 50), (50, 52), (56, 50)]])
def test_markers_move_apart_and_a_lone_one_stays(crowd):
    lone, *moved = shown = spread([(90, 10), *crowd])
    assert lone == (90, 10) and math.dist(moved[0], crowd[0]) < 10
    assert min(math.dist(*pair) for pair in itertools.combinations(shown, 2)) >= 4
    assert all(-MARGIN <= value <= 100 + MARGIN for place in shown for value in place)
