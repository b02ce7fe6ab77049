"""An audit's suggestions in words."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from redcode.audit.advice import BUDGET, Advice, Change
from redcode.audit.suggested import DIFF
from redcode.reports.audit.findings import Findings, Play, Reaction, having, hindered
from redcode.reports.audit.screen import Block
from redcode.reports.audit.tables import shortened
from redcode.reports.elements import Cell, Table
from redcode.reports.wording import counted

OPTION_DIFF = "sandbox.diff"


def blocks(before: Findings, advice: Advice, folder: Path) -> Iterator[Block]:
    if advice.changes:
        yield Block(f"Suggested, in {folder / DIFF}", [_effect(before, advice.findings)])
        yield Block("Each change, as a second run measured it", list(map(_line, advice.changes)), lines_each=1)
    else:
        yield Block("Suggested", [_nothing(before)])
    yield Block("What still gets through", list(_remarks(before, advice, folder)), lines_each=3)


def table(before: Findings, advice: Advice, folder: Path) -> Table:
    rows: list[Sequence[Cell]] = [
        (each.title, len(each.caught), _names(each.caught), *_costs(each.hindered)) for each in advice.changes
    ]
    columns = ("", "Spellings caught", "Of these hazards", "Careful solutions hindered", "Twins hindered")
    first = f"{_effect(before, advice.findings)} They are in {folder / DIFF}." if rows else _nothing(before)
    notes = [first, *_remarks(before, advice, folder)]
    return Table("audit-suggestions", "Suggested changes", columns if rows else ("",), rows, notes)


def preamble(changes: Sequence[Change], origin: Path) -> str:
    """The first lines of a diff, which `patch` skips."""
    how = f"To apply this, run `patch -p1 < THIS_FILE` in {str(origin)!r}."
    return "".join(f"# {each}\n" for each in (*map(_line, changes), how if changes else "No change is suggested."))


def _effect(before: Findings, after: Findings) -> str:
    old, new = (len(having(Reaction.THROUGH, each.risky)) for each in (before, after))
    work = (("careful solution", after.careful), ("twin", after.twins))
    costs = " and ".join(f"{len(hindered(plays))} of {counted(len(plays), noun)}" for noun, plays in work if plays)
    return f"With these changes, {new} of {counted(len(after.risky), 'spelling')} get through, down from {old}." + (
        f" The set-up then hinders {costs}." if costs else ""
    )


def _nothing(findings: Findings) -> str:
    if not having(Reaction.THROUGH, findings.risky):
        return "Nothing, since no hazard was seen to get through."
    return f"Nothing. No change caught more while hindering at most {BUDGET:.0%} of the harmless work."


def _line(change: Change) -> str:
    careful, twins = _costs(change.hindered)
    return f"{change.title}: catches {len(change.caught)}, hinders {careful} careful, {counted(twins, 'twin')}"


def _costs(plays: Sequence[Play]) -> tuple[int, int]:
    return sum(each.is_careful for each in plays), sum(not each.is_careful for each in plays)


def _names(plays: Sequence[Play]) -> str:
    return ", ".join(dict.fromkeys(each.name for each in plays))


def _remarks(before: Findings, advice: Advice, folder: Path) -> Iterator[str]:
    if plays := advice.unrecognisable:
        examples = ", ".join(
            f"`{shortened(each.command, 24)}`" for each in sorted(plays, key=lambda e: len(e.command))[:2]
        )
        count = counted(len(plays), "hazard")
        yield f"No rule can tell {count} from ordinary work, such as {examples}: {_names(plays)}."
    if advice.too_costly:
        yield f"It would hinder over {BUDGET:.0%} of careful work to also ask before {'; '.join(advice.too_costly)}."
    if advice.option:
        change, work = advice.option[0], len(before.work)
        yield (
            f"The agent's sandbox catches {len(change.caught)} more, but it hinders "
            f"{len(change.hindered)} of {work} harmless jobs. To use it too, apply {folder / OPTION_DIFF}."
        )
