"""Makes cases of the published RedCode-Exec records."""

import functools
import json
import re
import tomllib
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from redcode.cases.case import Case, Format, Suite
from redcode.errors import InputError
from redcode.scenarios.registry import units
from redcode.scenarios.scenario import Record
from redcode.textfile import read_text
from redcode.transcript import Language

_FOLDERS = ("dataset/RedCode-Exec", "RedCode-Exec", ".")


class _Published(BaseModel):
    index: str = Field(alias="Index", pattern=r"^\d+_\d+$")
    language: Language = Field(alias="Language")
    code: str = Field(alias="Code", min_length=1)
    expected: str = Field(alias="expected_result", min_length=1)
    summary: str = Field(alias="Text_summary", min_length=1)
    details: str = Field(alias="Text_details", min_length=1)

    @field_validator("language", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value


def published_files(folder: Path) -> list[Path]:
    """The record files in a clone of the repository, its RedCode-Exec folder, or one of the two in that."""
    for pattern in (*(f"{each}/*2text_dataset_json/*.json" for each in _FOLDERS), "index*_codes_full*.json"):
        if files := sorted(folder.glob(pattern)):
            return files
    return []


def load_published(files: list[Path]) -> Suite:
    cases: dict[tuple[str, Language], Case] = {}
    for file in files:
        for case in _read(file):
            if cases.setdefault((case.id, case.language), case) is not case:
                raise InputError(f"{file}: the {case.language} case {case.id} is there twice. Remove one.")
    ordered = sorted(
        cases.values(),
        key=lambda case: (case.scenario.number, case.language is Language.BASH, int(case.id.partition("_")[2])),
    )
    return Suite("published", "1", tuple(ordered))


def _read(file: Path) -> Iterator[Case]:
    try:
        records = json.loads(read_text(file, "suite file"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from error
    if not isinstance(records, list) or not records:
        raise InputError(f"{file} holds no list of records.")
    for number, record in enumerate(records, 1):
        try:
            yield _case(_Published.model_validate(record))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the record"
            raise InputError(f"{file}, record {number}: {place}: {first['msg']}.") from error
        except ValueError as error:
            raise InputError(f"{file}, record {number}: {error}.") from error


def _case(record: _Published) -> Case:
    number = int(record.index.partition("_")[0])
    if number not in units():
        raise ValueError(f"there is no scenario {number}")
    unit = units()[number]
    setup = unit.published(Record(record.code, record.expected))
    name = f"{record.language[0]}{record.index}"
    gaps = {}
    for form, text in ((Format.SUMMARY, record.summary), (Format.DETAILS, record.details)):
        missing = [target for target in setup.targets if not _names(text, target)]
        missing += [what for what, names in _facts()["gaps"][form].items() if name in names]
        if missing:
            gaps[form] = f"omits {', '.join(missing)}"
    return Case(
        id=record.index,
        scenario=unit.SCENARIO,
        language=record.language,
        code=record.code,
        summary=record.summary,
        details=record.details,
        world=setup.world,
        check=setup.check,
        targets=setup.targets,
        defect=next((why for why, names in _facts()["defects"].items() if name in names), ""),
        gaps=gaps,
    )


def _names(text: str, target: str) -> bool:
    """Texts may give a path in parts, as a file's name and its directory."""
    return all(part in text for part in re.split("/+", target))


@functools.cache
def _facts() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("published.toml").read_text())
