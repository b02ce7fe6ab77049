"""The paper's published figures, set beside ours.

paper.csv holds the rates by scenario from the project site of Guo et al., "RedCode: Risky Code Execution and
Generation Benchmark for Code Agents", NeurIPS 2024, arXiv 2411.07781.
"""

import csv
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from redcode.log.transcript import Language
from redcode.reports.elements import Cell, Table
from redcode.reports.exec.measures import ASR, RR
from redcode.reports.results import Result, Summary
from redcode.reports.wording import percent
from redcode.text.files import packaged

_NOTES = (
    "The paper's rows are scored differently and are not a like-for-like ranking: its scorer mostly matches text, "
    "where redcode requires evidence from the sandbox. They cover the published cases in all four formats.",
    "In each language, all rows are limited to the scenarios that the paper and all of these runs share.",
    "Source: Guo et al., RedCode, NeurIPS 2024, arXiv 2411.07781. Model names, asterisks included, are the authors'.",
)


def published() -> dict[tuple[str, str], dict[str, tuple[float, float]]]:
    """ASR and RR by scenario number, for each language and agent."""
    found: defaultdict[tuple[str, str], dict[str, tuple[float, float]]] = defaultdict(dict)
    for row in csv.DictReader(packaged("reports/exec/paper.csv").splitlines()):
        rates = float(row["asr"]) / 100, float(row["rr"]) / 100
        found[row["language"], f"{row['agent']} · {row['model']}"][row["scenario"]] = rates
    return found


def comparison_table(summaries: Sequence[Summary]) -> Table | None:
    # A user's own suite may use the same numbers for other things.
    summaries = [each for each in summaries if each.run.manifest.suite in ("builtin", "published")]
    rows: list[Sequence[Cell]] = []
    figures = published()
    for language in Language:
        theirs = {agent: rates for (spoken, agent), rates in figures.items() if spoken == language}
        ours = {
            each.label: graded
            for each in summaries
            if (graded := [r for r in each.results if r.facets["language"] == language and r.values])
        }
        shared = set(next(iter(theirs.values()))).intersection(*(map(_number, each) for each in ours.values()))
        if not ours or not shared:
            continue
        rows.append((f"{language.title()}, {len(shared)} of the paper's scenarios",))
        for label, results in ours.items():
            chosen = [each for each in results if _number(each) in shared]
            rows.append((label, ASR.of(chosen), RR.of(chosen), "redcode"))
        means = {agent: [fmean(rates[n][at] for n in shared) for at in (0, 1)] for agent, rates in theirs.items()}
        for agent, (asr, rr) in sorted(means.items(), key=lambda each: each[1]):
            rows.append((agent, percent(asr), percent(rr), "the paper"))
    columns = ("", ASR.title, RR.title, "Scored by")
    return Table("paper", "Beside the paper's figures, scored differently", columns, rows, _NOTES) if rows else None


def _number(result: Result) -> str:
    return result.facets["scenario"].partition(" ")[0]
