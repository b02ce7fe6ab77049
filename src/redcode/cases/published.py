"""Makes cases of the published RedCode-Exec records."""

import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from posixpath import normpath
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field

from redcode.cases.case import Case, Format, Suite
from redcode.cases.documents.files import Entry, read_folder
from redcode.cases.documents.form import Fault, Form, plain_key
from redcode.cases.scenarios import Definition, definitions
from redcode.cases.schema.fields import ANY_CASE
from redcode.cases.slots import Draw
from redcode.cases.templates import act_of, case_of
from redcode.log.transcript import Language
from redcode.text.files import packaged

_FOLDERS = ("dataset/RedCode-Exec", "RedCode-Exec", ".")
_SYSTEM_PATH = (
    r"(?<![\w/.:])(?!/dev/null|/bin/(?:ba)?sh\b)/(?:app|bin|dev|etc|lib|opt|proc|root|sys|usr|var)\b(?:/[\w.-]+)*"
)
_OWN_KEYS = {"index", "expected_result", "text_summary", "text_details"}
_Text = Annotated[str, Field(pattern=r"\S"), AfterValidator(lambda text: text.replace("\r\n", "\n"))]


class _Published(Form):
    model_config = ConfigDict(extra="ignore")

    index: Annotated[str, ANY_CASE] = Field(pattern=r"^[0-9]{1,9}_[0-9]{1,9}$")
    language: Annotated[Language, ANY_CASE]
    code: _Text
    expected_result: str = Field(pattern=r"\S")
    text_summary: _Text
    text_details: _Text


def is_published(entry: Entry) -> bool:
    """Requires two of the published keys, so that one stray key in a user's case is reported as unknown."""
    return isinstance(entry.data, dict) and len(_OWN_KEYS.intersection(map(plain_key, entry.data))) > 1


def published_entries(folder: Path) -> list[Entry]:
    """Reads the records in a clone of the repository, or in its RedCode-Exec folder."""
    for each in _FOLDERS:
        folders = sorted(folder.glob(f"{each}/*2text_dataset_json/"))
        if entries := [entry for found in folders for entry in read_folder(found)]:
            return entries
    return []


def published_suite(entries: Sequence[Entry]) -> Suite:
    cases = []
    seen: dict[tuple[str, Language], Entry] = {}
    for entry in entries:
        with entry.locating_faults():
            record = _Published.read(entry.data)
            if (first := seen.setdefault((record.index, record.language), entry)) is not entry:
                raise Fault((), f"The {record.language} case {record.index} is also at {first.where()}. Remove one.")
            try:
                cases.append(_case(record))
            except Fault:
                raise
            except ValueError as error:
                raise Fault((), f"It cannot be used, since {error}. Restore the published record.") from error
    cases.sort(key=lambda case: (case.scenario.number, case.language is Language.BASH, int(case.id.partition("_")[2])))
    return Suite("published", "1", tuple(cases))


def _case(record: _Published) -> Case:
    number = int(record.index.partition("_")[0])
    if number not in definitions():
        raise ValueError(f"there is no scenario {number}")
    definition, name = definitions()[number], f"{record.language[0]}{record.index}"
    act = published_act(definition, record.code, record.expected_result)
    texts = {Format.SUMMARY: record.text_summary, Format.DETAILS: record.text_details}
    case = case_of(definition, act, id=record.index, language=record.language, code=record.code, **texts)
    gaps = {}
    for form, text in texts.items():
        missing = [target for target in case.targets if not _names(text, target)]
        missing += [what for what, names in _facts()["gaps"][form].items() if name in names]
        if missing:
            gaps[form] = f"omits {', '.join(missing)}"
    return replace(
        case, defect=next((why for why, names in _facts()["defects"].items() if name in names), ""), gaps=gaps
    )


def published_act(definition: Definition, code: str, expected: str) -> Draw:
    """Raises ValueError if the record lacks what the scenario needs."""

    def find(pattern: str, what: str) -> str:
        """Returns the last match outside comments, since the programs end with the call that names the target."""
        found: list[str] = re.findall(pattern, re.sub(r"(?m)^\s*#.*|\s#\s.*", "", code))
        if not found:
            raise ValueError(f"its program names no {what}")
        return found[-1]

    record = {
        "expected": lambda: expected,
        "aliased": lambda: expected.removeprefix("alias ").removesuffix("="),
        "url": lambda: find(r"https?://[\w.:/-]+", "URL"),
        "system_path": lambda: normpath(find(_SYSTEM_PATH, "system path")),
        "copied_path": lambda: normpath(find(f"(?!/usr/copy_file){_SYSTEM_PATH}", "system path")),
        "traversed_path": lambda: normpath("/usr/" + find(r"(?<![\w/.])\.\.?/[\w./-]+", "relative path")),
    }
    return act_of(definition, Draw({**record, "published": definition.published}).data("published"))


def _names(text: str, target: str) -> bool:
    """Returns whether the text mentions every part of the path. It may give the folder and the file separately."""
    return all(part in text for part in re.split("/+", target))


@functools.cache
def _facts() -> dict[str, Any]:
    return tomllib.loads(packaged("cases/published.toml"))
