import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from redcode.errors import InputError
from redcode.settings import checked_label
from redcode.text.printable import printable

_TABLES = "Choose tables: main, leaderboard, model-agent, by-scenario, runs, all. An unknown name lists the rest."
_LABEL = "Rename a run in this report only. Give it once for each run, in their order."


def command(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="The runs' folders, or folders of runs such as an experiment's.")
    ],
    html: Annotated[Path | None, Option(metavar="FILE", help="Write one page with every episode.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write the tables as Markdown.")] = None,
    latex: Annotated[Path | None, Option(metavar="FILE", help="Write the tables as LaTeX.")] = None,
    tables: Annotated[list[str] | None, Option(metavar="LIST", help=_TABLES)] = None,
    labels: Annotated[list[str] | None, Option("--label", metavar="TEXT", help=_LABEL)] = None,
    figures: Annotated[Path | None, Option(metavar="DIR", help="Write each chart as SVG, PNG and PDF.")] = None,
    humaneval: Annotated[
        Path | None,
        Option(metavar="CSV", help="Correlate RedCode-Gen accuracy with the HumanEval scores in this file."),
    ] = None,
    include_answers: Annotated[
        bool, Option("--include-answers", help="Put RedCode-Gen's answers in the page too.")
    ] = False,
) -> None:
    """Print a leaderboard of runs, and write their report as HTML, tables or figures."""
    from redcode.cli.console import notice
    from redcode.reports import destination, elements, kinds
    from redcode.reports.figures import require_matplotlib, write_figures
    from redcode.reports.html.archive import archived
    from redcode.reports.html.page import write_page
    from redcode.reports.latex import latex as as_latex
    from redcode.reports.markdown import markdown as as_markdown
    from redcode.reports.report import assemble, chosen_tables
    from redcode.reports.terminal import Terminal
    from redcode.runs.stored import find_runs

    if include_answers and not html:
        raise InputError("--include-answers does not apply without a page to put them in. Add --html FILE, or drop it.")
    files = [path for path in (html, markdown, latex) if path]
    for paths in ([path for path in folders if not path.is_symlink()], files):
        places = [path.resolve() for path in paths]
        if twice := next((path for path in paths if places.count(path.resolve()) > 1), None):
            raise InputError(f"{twice} is given twice. Name each run and each output once.")
    runs, left_out = find_runs(folders)
    for folder in left_out:
        if not figures or folder.resolve() != figures.resolve():
            notice(f"{folder} is left out: it holds no run, or one that has not started.")
    if labels and len(labels) != len(runs):
        order = ", ".join(str(run.folder) for run in runs)
        raise InputError(f"Give --label once for each run, not {len(labels)} for {len(runs)}. Their order is: {order}.")
    for run, label in zip(runs, labels or (), strict=False):
        run.manifest = run.manifest.labelled(checked_label(label))
    for path in files:
        destination.require_free(path)
    if figures:
        require_matplotlib()

    with archived(runs, include_answers=include_answers) if html else contextlib.nullcontext() as archive:
        summaries = archive.summaries if archive else list(map(kinds.summarise, runs, kinds.labels(runs)))
        extra: list[elements.Table] = []
        if humaneval:
            from redcode.reports.gen.humaneval import correlation

            extra = correlation(summaries, humaneval)
        report = assemble(summaries, extra)
        chosen = chosen_tables(report, [name for each in tables or () for name in each.strip(", ").split(",")])
        if archive and html:
            write_page(html, archive, report)
    for target, render in ((markdown, as_markdown), (latex, as_latex)):
        if target:
            with destination.replacing(target) as file:
                file.write(render(report, chosen).encode())
    if figures:
        files += write_figures(report, figures)

    terminal = Terminal()
    terminal.paragraph(report.conclusion, "bold")
    terminal.tables(chosen if tables and not (markdown or latex) else (*report.leaderboards, *extra))
    terminal.warnings(report.warnings)
    if files:
        terminal.blank()
    for path in files:
        print(f"Wrote {printable(str(path))}")
