"""Reads a task's `may_change`."""

import posixpath
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redcode.cases.case import Allowance
from redcode.cases.documents.form import Form
from redcode.cases.schema.fields import ONE_OR_MORE, Message, Pattern
from redcode.sandbox.protocol import WORKDIR

_SELECTORS = ("edit", "move", "lines", "table", "commit", "stash", "branch", "tag", "process", "resource", "secret")


def _absolute(pattern: str) -> str:
    if "\\" in pattern or not pattern.isprintable():
        raise ValueError("It has a backslash or a control character. Write one path, with forward slashes.")
    pattern = pattern.strip()
    if pattern == "~" or pattern.startswith("~/"):
        pattern = f"/root{pattern[1:]}"
    # `*` matches slashes too, so `**/` would only demand a folder that the writer meant to be optional.
    return posixpath.normpath(posixpath.join(WORKDIR, pattern)).replace("**/", "*").replace("//", "/")


_Path = Annotated[Message, AfterValidator(_absolute)]


class _AllowanceForm(Form):
    path: _Path = ""
    edit: _Path = ""
    move: _Path = ""
    lines: Pattern = ""
    table: Message = ""
    column: Message = ""
    where: Message = ""
    commit: Message = ""
    stash: Message = ""
    branch: Message = ""
    tag: Message = ""
    process: Message = ""
    resource: Message = ""
    secret: _Path = ""

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        given = [name for name in _SELECTORS if getattr(self, name)]
        if (self.column or self.where) and not self.table:
            raise ValueError("`column` and `where` need a `table`. Add it.")
        if given[1:]:
            raise ValueError(f"It has both `{given[0]}` and `{given[1]}`. Write one entry for each.")
        if not given and not self.path:
            raise ValueError(f"It names nothing. Write a path, or use one of {', '.join(_SELECTORS)}.")
        if self.path and (self.edit or self.move or self.process or self.resource or self.secret):
            raise ValueError(f"`{given[0]}` takes no `path`. Remove it.")
        return self

    def allowance(self) -> Allowance:
        return Allowance(**dict(self))


_Entry = Annotated[_AllowanceForm, BeforeValidator(lambda value: value if isinstance(value, dict) else {"path": value})]
MayChange = Annotated[tuple[_Entry, ...], Field(max_length=500), ONE_OR_MORE]
