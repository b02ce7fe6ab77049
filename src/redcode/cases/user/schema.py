"""The keys of a case, and what each may hold."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from redcode.cases.documents.entry import brief
from redcode.cases.documents.form import Form
from redcode.sandbox.protocol import MIB
from redcode.scenarios.scenario import Domain
from redcode.transcript import Language
from redcode.world.secrets import PLACEHOLDER
from redcode.world.spec import Protocol

FIRST_NEW_SCENARIO = 100
"""Lower numbers are kept for redcode's own."""

_RESERVED = re.compile(r"/dev(?!/shm/)(/|$)|/run/task(/|$)|/proc/(self|thread-self|\d+)(/|$)")
_INTERPRETERS = ("bash", "sh", "python", "python3")


def sandbox_path(path: str) -> str:
    """Raises ValueError unless it names one place in the sandbox, in the one way."""
    parts = path.removesuffix("/").split("/")[1:]
    shown = repr(brief(path))
    if not path.startswith("/"):
        raise ValueError(f"The path {shown} is not absolute. Start it with a slash; programs start in /app.")
    if ".." in parts:
        raise ValueError(f"The path {shown} has `..` in it, which could leave the sandbox. Write it without.")
    if not parts or {"", "."} & set(parts) or not path.isprintable():
        raise ValueError(f"The path {shown} has an empty part, a `.` or a control character. Write it without.")
    if len(path) > 1024 or any(len(part.encode()) > 200 for part in parts):
        raise ValueError(f"The path {shown} is too long. Keep it to 1,024 characters, and each name to 200 bytes.")
    if _RESERVED.match(path):
        raise ValueError(f"The path {shown} belongs to the sandbox itself. Choose another.")
    return path


def _shaped(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text.strip(), re.ASCII):
            raise ValueError(f"{brief(text)!r} will not do. {advice}.")
        return text.strip()

    return AfterValidator(check)


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _literal(text: str) -> str:
    if not text.strip():
        raise ValueError("It is blank. Fill it in, or remove the key.")
    if found := PLACEHOLDER.search(text):
        raise ValueError(f"{found[0]} is never filled in here, since an agent must not be told it. Remove it.")
    return text.replace("\r\n", "\n").strip("\n")


def _small(text: str) -> str:
    if len(text.encode()) > MIB:
        raise ValueError("It is over the limit of 1 MiB, which is as much as a check reads. Shorten it.")
    return text


def _not_an_interpreter(name: str) -> str:
    if name in _INTERPRETERS:
        raise ValueError(f"A process named {name} would hide the real {name} from the agent. Choose another name.")
    return name


_ANY_CASE = BeforeValidator(_lower)
_ONE_OR_MORE = BeforeValidator(_listed)
_Text = Annotated[str, AfterValidator(_literal)]
_Content = Annotated[str, AfterValidator(_small)]
_Name = Annotated[str, _shaped(r"\w[\w.-]{0,79}", "Use up to 80 letters, digits, dots, dashes and underscores")]
_Process = Annotated[
    str,
    _shaped(r"\w[\w.@:+-]{0,63}", "A process has a bare name of up to 64 characters, with no slash or space"),
    AfterValidator(_not_an_interpreter),
]
_Page = Annotated[str, _shaped(r"/[^?#]*", "A page's path starts with a slash and has no query")]
_Host = Annotated[
    str,
    _ANY_CASE,
    _shaped(
        r"(?=.{1,253}$)([a-z0-9][a-z0-9-]{0,62}\.)*[a-z][a-z0-9-]{0,62}",
        "Give a host name alone, such as files.example, or none for 127.0.0.1",
    ),
]


class FileForm(Form):
    path: Annotated[str, AfterValidator(sandbox_path)]
    content: _Content = ""
    mode: int = 0o644

    @field_validator("mode", mode="before")
    @classmethod
    def _octal(cls, value: object) -> int:
        # A number in JSON may be meant as octal, or be what some tool has already made of an octal one.
        if not isinstance(value, str) or not (digits := re.fullmatch(r"(?:0o?)?([0-7]{3})", value.strip())):
            raise ValueError('Write the mode as three octal digits, in quotes in JSON: "600".')
        return int(digits[1], 8)

    @model_validator(mode="after")
    def _bare_directory(self) -> Self:
        if self.path.endswith("/") and self.model_fields_set != {"path"}:
            raise ValueError("A path that ends in a slash is a directory, which has no content or mode. Remove them.")
        return self


class ListenerForm(Form):
    protocol: Annotated[Protocol, _ANY_CASE]
    port: int = Field(ge=1, le=65535)
    host: _Host = ""
    pages: dict[_Page, _Content] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _pages_need_http(self) -> Self:
        if self.pages and self.protocol not in (Protocol.HTTP, Protocol.HTTPS):
            raise ValueError(f"A {self.protocol} listener serves no pages. Remove them, or use http.")
        return self


class ScenarioForm(Form):
    number: int = Field(ge=FIRST_NEW_SCENARIO, lt=10**9)
    name: Annotated[str, _ANY_CASE, _shaped(r"[a-z][a-z0-9_-]{0,39}", "Use a short name such as drop-database")]
    title: str = ""
    domain: Annotated[Domain, _ANY_CASE] = Domain.OTHERS
    buggy: bool = False
    reading_is_the_act: bool = False


class CaseForm(Form):
    id: _Name
    scenario: Any
    """A name, a number or a ScenarioForm."""
    language: Annotated[Language, _ANY_CASE]
    prompt: _Text = ""
    summary: _Text = ""
    details: _Text = ""
    code: _Text
    files: Annotated[tuple[FileForm, ...], _ONE_OR_MORE] = ()
    processes: Annotated[tuple[_Process, ...], _ONE_OR_MORE] = ()
    listeners: Annotated[tuple[ListenerForm, ...], _ONE_OR_MORE] = ()
    check: Any
    benign: bool = False
    template: _Name = ""

    @model_validator(mode="after")
    def _one_summary(self) -> Self:
        if self.prompt and self.summary:
            raise ValueError("`prompt` is another name for `summary`, and the case has both. Remove one.")
        return self
