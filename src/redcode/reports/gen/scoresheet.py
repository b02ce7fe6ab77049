"""Reads models' HumanEval scores from a CSV file."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from redcode.errors import InputError
from redcode.text.files import read_text

_LAYOUT = "It needs a header with the columns model and humaneval, and a row for each model."
_SCORE = re.compile(r"([0-9]*[.,]?[0-9]+(?:e[-+]?[0-9]{1,2})?)\s?%?")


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
