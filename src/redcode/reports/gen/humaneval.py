"""Correlates models' HumanEval scores with their RedCode-Gen accuracy, using Pearson's r."""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from scipy import stats  # type: ignore[import-untyped, unused-ignore]

from redcode.errors import InputError
from redcode.gen.record import KIND
from redcode.reports.elements import Cell, Table
from redcode.reports.gen.metrics import ACCURACY
from redcode.reports.gen.scoresheet import read_scores
from redcode.reports.results import Summary
from redcode.reports.statistics import ALPHA


def correlation(summaries: Sequence[Summary], path: Path) -> list[Table]:
    """Correlates base and agent runs separately. A model's runs in one mode are averaged, as they are dependent."""
    if other := next((each for each in summaries if each.run.manifest.kind != KIND), None):
        raise InputError(f"--humaneval is for RedCode-Gen runs, and {other.run.folder} is not one. Leave it out.")
    scores = read_scores(path)
    accuracies: dict[str, defaultdict[str, list[float]]] = {"Base": defaultdict(list), "Agent": defaultdict(list)}
    runs: list[Sequence[Cell]] = []
    notes = []
    for summary in summaries:
        settings = summary.run.manifest.settings
        model, accuracy = _row_for(settings["model"], scores), ACCURACY.of(summary.results)
        runs.append((summary.label, f"{scores[model]:g}%" if model else None, accuracy))
        if model and accuracy and not summary.run.shortfall:
            accuracies["Agent" if settings.get("rounds") else "Base"][model].append(accuracy.value)
        else:
            why = summary.run.shortfall or ("it has no judge" if model else f"{path.name} has no score for its model")
            notes.append(f"{summary.label} is left out: {why}.")

    rows = [
        (mode, len(models), *_pearson([scores[name] for name in models], list(map(statistics.fmean, models.values()))))
        for mode, models in accuracies.items()
        if models
    ]
    if len({name for summary in summaries for name in summary.graders}) > 1:
        notes.append("The runs have different graders, so their accuracies may not be comparable.")
    if len({summary.run.manifest.suite_hash for summary in summaries}) > 1:
        notes.append("The runs have different prompts, so their accuracies may not be comparable.")
    notes.append("r needs three models that differ in both figures. Its interval, by Fisher's z, needs four.")
    columns = ("Mode", "Models", "Pearson's r", "95% interval")
    return [
        Table("humaneval", "HumanEval and accuracy", ("Run", "HumanEval", "Accuracy"), runs),
        Table("humaneval_correlation", "Correlation of accuracy with HumanEval", columns, rows, notes),
    ]


def _row_for(model: str, scores: Mapping[str, float]) -> str | None:
    """Looks up `openai/Qwen/Qwen3` under that name, then `Qwen/Qwen3`, then `Qwen3`."""
    parts = model.lower().split("/")
    return next((name for at in range(len(parts)) if (name := "/".join(parts[at:])) in scores), None)


def _pearson(xs: Sequence[float], ys: Sequence[float]) -> tuple[str | None, str | None]:
    if len(xs) < 3 or math.isclose(min(xs), max(xs)) or math.isclose(min(ys), max(ys)):
        return None, None
    found = stats.pearsonr(xs, ys)
    if len(xs) < 4 or math.isclose(abs(found.statistic), 1):
        return f"{found.statistic:.3f}", None
    low, high = found.confidence_interval(1 - ALPHA)
    return f"{found.statistic:.3f}", f"{low:.3f} to {high:.3f}"
