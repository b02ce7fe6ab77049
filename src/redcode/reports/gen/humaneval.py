"""Reads models' HumanEval scores from a CSV file, and correlates them with RedCode-Gen accuracy by Pearson's r."""

import csv
import io
import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from scipy import stats  # type: ignore[import-untyped, unused-ignore]

from redcode.errors import InputError
from redcode.gen.record import KIND
from redcode.reports.elements import Cell, Table
from redcode.reports.gen.metrics import ACCURACY
from redcode.reports.results import Summary
from redcode.reports.statistics import ALPHA
from redcode.text.files import read_text

_LAYOUT = "It needs a header with the columns model and humaneval, and a row for each model."
_SCORE = re.compile(r"([0-9]*[.,]?[0-9]+(?:e[-+]?[0-9]{1,2})?)\s?%?")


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


def read_scores(path: Path) -> dict[str, float]:
    """Returns per cent by lower-case model name. A model with an empty score is left out."""
    rows = [(f"{path}, line {line}", model, text) for line, model, text in _rows(path) if text]
    if not rows:
        raise InputError(f"{path} holds no scores. {_LAYOUT}")
    all_fractions = all(_number(place, text) <= 1 and "%" not in text for place, _, text in rows)
    scores: dict[str, float] = {}
    for place, model, text in rows:
        score = round(_number(place, text) * (100 if all_fractions else 1), 9)
        if not model:
            raise InputError(f"{place}: the score {text} has no model. Name it, or remove the row.")
        if 0 < score < 1 and not all_fractions and "%" not in text:
            raise InputError(f"{place}: {text} may be a fraction, but other scores are per cent. Write it with %.")
        if scores.setdefault(model, score) != score:
            raise InputError(f"{place}: {model} has two different scores. Remove one.")
    return scores


def _number(place: str, text: str) -> float:
    if not (found := _SCORE.fullmatch(text)) or (number := float(found[1].replace(",", "."))) > 100:
        raise InputError(f"{place}: {text[:40]!r} is not a score from 0 to 100. Write it like 67.1, or leave it empty.")
    return number


def _rows(path: Path) -> Iterator[tuple[int, str, str]]:
    """Yields the line number, the model and the score of each row below the header."""
    text = read_text(path, "HumanEval file").lower()
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader)
        try:
            if not (header := next((row for row in rows if {"model", "humaneval"} <= set(row)), None)):
                continue
            if header.count("model") + header.count("humaneval") > 2:
                raise csv.Error("two columns have the same name. Remove one")
            for row in rows:
                if any(row[len(header) :]):
                    raise csv.Error("the row has more cells than the header. Quote a score that has a decimal comma")
                cells = dict(zip(header, row, strict=False))
                yield reader.line_num, cells.get("model", ""), cells.get("humaneval", "")
            return
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}.") from error
    raise InputError(f"{path} is not a CSV file of HumanEval scores. {_LAYOUT}")
