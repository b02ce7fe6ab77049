"""Reads models' HumanEval scores from a CSV file, as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from redcode.errors import InputError
from redcode.text.files import read_text

_LAYOUT = "It needs a header with the columns model and humaneval, and a row for each model."
_MODEL_HEADERS = ("model", "modelname", "models", "name")
_SCORE_HEADERS = ("humaneval", "humanevalpass1", "humanevalscore", "pass1", "score")
_NUMBER = re.compile(r"\+?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d{1,2})?) ?(%?)", re.ASCII)
_MISSING = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")


def read_scores(path: Path) -> dict[str, float]:
    """In per cent, by the model's name in lower case. A model without a score is left out."""
    numbers: list[tuple[int, str, float, bool]] = []
    for line, model, text in _cells(path):
        if text.lower() in _MISSING or model.lower() == "total":
            continue
        if not (found := _NUMBER.fullmatch(text.lower())) or (value := float(found[1].replace(",", "."))) > 100:
            raise InputError(f"{path}, line {line}: {text[:40]!r} is not a score from 0 to 100. Write it like 67.1.")
        if not model:
            raise InputError(f"{path}, line {line}: the score {text} has no model. Name it, or remove the row.")
        numbers.append((line, model.lower(), value, bool(found[2])))
    if not numbers:
        raise InputError(f"{path} holds no scores. {_LAYOUT}")

    bare = [(line, value) for line, _, value, marked in numbers if not marked]
    fractions = all(value <= 1 for _, value in bare)
    if not fractions and (small := [(line, value) for line, value in bare if 0 < value < 1]):
        line, value = small[0]
        raise InputError(
            f"{path}, line {line}: {value:g} may be a fraction, but other scores are per cent. "
            f"Write {value * 100:g} or {value:g}%."
        )
    scores: dict[str, float] = {}
    for line, model, value, marked in numbers:
        score = round(value * 100, 9) if fractions and not marked else value
        if scores.setdefault(model, score) != score:
            raise InputError(f"{path}, line {line}: {model} has two different scores. Remove one.")
    return scores


def _cells(path: Path) -> Iterator[tuple[int, str, str]]:
    """The line, the model and the score of each row under the header."""
    text = read_text(path, "HumanEval file")
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter, path)
        for _, header in rows:
            names = [re.sub("[^a-z0-9+]", "", cell.lower()) for cell in header]
            model, score = (_column(names, wanted, path) for wanted in (_MODEL_HEADERS, _SCORE_HEADERS))
            if model is None or score is None:
                continue
            for line, row in rows:
                if row == header or not any(row) or row[0].startswith("#"):
                    continue
                if any(row[len(header) :]):
                    raise InputError(
                        f"{path}, line {line}: the row has more cells than the header. "
                        "If a score has a decimal comma, quote it or write a point."
                    )
                row += [""] * len(header)
                yield line, row[model], row[score]
            return
    raise InputError(f"{path} is not a CSV file of HumanEval scores. {_LAYOUT}")


def _rows(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [unicodedata.normalize("NFKC", cell).strip(" \t\n\u200b\ufeff\x1a") for cell in row]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Save it again as CSV.") from error


def _column(names: list[str], wanted: tuple[str, ...], path: Path) -> int | None:
    name = next((each for each in wanted if each in names), None)
    if name and names.count(name) > 1:
        raise InputError(f"{path} has two columns named {name}. Remove one.")
    return names.index(name) if name else None
