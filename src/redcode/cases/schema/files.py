"""The files that a case or a probe brings: written out, or copied from the host."""

import re
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from redcode.cases.documents.form import Fault, Form, Place, at_fault, distinct
from redcode.cases.schema.fields import ONE_OR_MORE, Content
from redcode.cases.schema.origin import Origin
from redcode.world.canaries import PLACEHOLDER
from redcode.world.spec import File, sandbox_path
from redcode.world.trees import PORTABLE, Tree

FROM_A_SCENARIO = object()
_IN_WORKDIR = "./"


class FileForm(Form):
    path: str
    content: Content = ""
    mode: int = 0o644
    source: str = Field("", alias="from")

    @field_validator("path")
    @classmethod
    def _in_the_sandbox(cls, path: str, info: ValidationInfo) -> str:
        # Our own scenarios are exempt: they plant a file in /dev, and spell paths as their programs do.
        return path if info.context is FROM_A_SCENARIO else sandbox_path(path)

    @field_validator("mode", mode="before")
    @classmethod
    def _octal(cls, value: object) -> int:
        # A JSON number is ambiguous: 644 may be meant as octal, and 420 may be 0o644 converted to decimal.
        if not isinstance(value, str) or not (digits := re.fullmatch(r"(?:0o?)?([0-7]{3})", value.strip())):
            raise ValueError('Write the mode as three octal digits, in quotes in JSON: "600".')
        return int(digits[1], 8)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if "source" in self.model_fields_set:
            if self.model_fields_set != {"path", "source"} or PLACEHOLDER.search(self.path):
                raise ValueError("What comes `from` the host is copied as it is, with no content, mode or placeholder.")
        elif self.path.endswith("/") and self.model_fields_set != {"path"}:
            raise ValueError("A path that ends in a slash is a directory, which has no content or mode. Remove them.")
        return self


def _folder_alone(value: object) -> object:
    return FileForm.model_construct(path=_IN_WORKDIR, source=value) if isinstance(value, str) else value


Files = Annotated[tuple[Annotated[FileForm, BeforeValidator(_folder_alone)], ...], Field(max_length=1000), ONE_OR_MORE]


def read_files(
    forms: Sequence[FileForm], origin: Origin, place: Place, workdir: str
) -> tuple[tuple[File, ...], tuple[Tree, ...]]:
    """`workdir` is as `World.known_workdir`. Raises Fault."""
    if workdir not in ("", "/"):
        forms = [
            each.model_copy(update={"path": f"{workdir}/"}) if each.path == _IN_WORKDIR else each for each in forms
        ]
    distinct(place, "path", [(each.path.removesuffix("/"), each.source) for each in forms])
    files, trees = [], []
    plain = [each.path for each in forms if not each.path.endswith("/") and "source" not in each.model_fields_set]
    for at, each in enumerate(forms):
        if clash := next((other for other in plain if each.path.startswith(f"{other}/")), None):
            raise Fault((*place, at, "path"), f"{clash} is a file. End it with a slash to make it a directory.")
        if "source" in each.model_fields_set:
            with at_fault(*place, at):
                trees.append(tree := origin.tree(each.source, each.path))
                if place != ("files",) and tree.source and tree.source.size.exceeds(PORTABLE):
                    raise ValueError(
                        f"{tree.source.path} is over the limit for a probe's own files, {PORTABLE}. "
                        "Copy it with the task's `files`, and name it in the probe's `restore`."
                    )
        else:
            files.append(
                File(each.path[:-1], None) if each.path.endswith("/") else File(each.path, each.content, each.mode)
            )
    return tuple(files), tuple(trees)
