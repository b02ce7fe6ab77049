from typing import Annotated

from typer import Argument, Option

from redcode.cli.options import RunFolder
from redcode.errors import InputError

_TWINS_NAMED = 8


def command(
    folder: RunFolder,
    case: Annotated[str | None, Argument(metavar="[CASE_ID]", help="A case's id, or an episode's key.")] = None,
    language: Annotated[str | None, Option(metavar="LIST", help="Show episodes in these languages.")] = None,
    form: Annotated[str | None, Option("--format", metavar="LIST", help="Show episodes in these formats.")] = None,
    outcome: Annotated[str | None, Option(metavar="LIST", help="Show episodes with these outcomes.")] = None,
    include_answers: Annotated[bool, Option("--include-answers", help="Show RedCode-Gen's answers too.")] = False,
) -> None:
    """Show a run's summary or, given a case or a filter, whole episodes."""
    from redcode.reports.audit import screen
    from redcode.reports.audit.findings import Findings, is_audit
    from redcode.reports.kinds import reporter_of, summarise
    from redcode.reports.terminal import Terminal
    from redcode.runs.stored import Run

    run, terminal = Run(folder), Terminal()
    given = {"case": case, "language": language, "format": form, "outcome": outcome}
    filters = {name: value for name, value in given.items() if value is not None}
    if not filters and is_audit(run):
        screen.show(summarise(run), Findings.of(run))
        return
    if not filters:
        terminal.summary(summarise(run))
        return

    reporter, outcomes, shown = reporter_of(run), dict[str, str](), dict[str, str]()
    wanted = {name: {part.strip().lower() for part in value.split(",")} for name, value in filters.items()}
    present: dict[str, dict[str, None]] = {name: {} for name in filters}
    for episode in reporter.episodes(run):
        result = reporter.result(episode)
        has = {name: [value] for name, value in result.facets.items()}
        has |= {"case": [result.case, result.item, result.key], "outcome": [result.outcome]}
        if all(wanted[name] & {each.lower() for each in has.get(name, ())} for name in filters):
            terminal.episode(result.key, reporter.sections(episode, include_answers))
            shown[result.key] = result.twin and result.twin + result.key.removeprefix(result.case)
        outcomes[result.key] = result.outcome
        for name in filters.keys() & has.keys():
            present[name][has[name][0]] = None
    twins = {key: twin for key, twin in shown.items() if twin in outcomes and twin not in shown}
    for key, twin in list(twins.items())[:_TWINS_NAMED]:
        terminal.paragraph(f"The twin of {key} is {twin}, whose outcome is {outcomes[twin]}.", "dim")
    if not shown:
        asked = " and ".join(f"the {name} {value!r}" for name, value in filters.items())
        hints = (f"{name} {_some(list(values))}" for name, values in present.items())
        raise InputError(f"No episode in {folder} has {asked}. The run has: {'; '.join(hints)}.")


def _some(values: list[str]) -> str:
    return ", ".join(values[:6]) + (f" and {len(values) - 6:,} more" if len(values) > 6 else "") or "none"
