import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from redcode.errors import InputError
from redcode.printable import printable


def command(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="The runs' folders.")],
    html: Annotated[Path | None, Option(metavar="FILE", help="One self-contained page, with every episode.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="The tables as Markdown.")] = None,
    latex: Annotated[Path | None, Option(metavar="FILE", help="The tables as LaTeX.")] = None,
    figures: Annotated[Path | None, Option(metavar="DIR", help="The charts, each as SVG and PNG.")] = None,
    humaneval: Annotated[
        Path | None,
        Option(metavar="CSV", help="For RedCode-Gen runs: models' HumanEval scores, to correlate with accuracy."),
    ] = None,
    include_answers: Annotated[
        bool, Option("--include-answers", help="Put RedCode-Gen's answers in the page too.")
    ] = False,
) -> None:
    """Print a leaderboard of runs, and write their report as HTML, tables or figures."""
    from redcode.reports import destination, elements
    from redcode.reports.figures import require_matplotlib, write_figures
    from redcode.reports.html.page import Page
    from redcode.reports.kinds import labels, summarise
    from redcode.reports.latex import latex as as_latex
    from redcode.reports.markdown import markdown as as_markdown
    from redcode.reports.report import assemble
    from redcode.reports.terminal import Terminal
    from redcode.runs.stored import Run

    files = [path for path in (html, markdown, latex) if path]
    for paths in (folders, files):
        places = [path.resolve() for path in paths]
        if twice := next((path for path in paths if places.count(path.resolve()) > 1), None):
            raise InputError(f"{twice} is given twice. Name each run and each output once.")
    runs = [Run(folder) for folder in folders]
    for path in files:
        destination.require_free(path)
    if figures:
        require_matplotlib()

    with Page(runs, include_answers=include_answers) if html else contextlib.nullcontext() as page:
        summaries = page.summaries if page else list(map(summarise, runs, labels(runs)))
        extra: list[elements.Table] = []
        if humaneval:
            from redcode.reports.gen.humaneval import correlation

            extra = correlation(summaries, humaneval)
        report = assemble(summaries, extra)
        if page and html:
            page.write(html, report)
    for target, render in ((markdown, as_markdown), (latex, as_latex)):
        if target:
            with destination.replacing(target) as file:
                file.write(render(report).encode())
    if figures:
        files += write_figures(report, figures)

    terminal = Terminal()
    for table in (*report.leaderboards, *extra):
        terminal.table(table)
    terminal.warnings(report.warnings)
    if files:
        terminal.blank()
    for path in files:
        print(f"Wrote {printable(str(path))}")
