"""The types and validators of a case's fields."""

import contextlib
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from redcode.cases.documents.entry import Fault, Place
from redcode.checks.check import pattern_faults
from redcode.sandbox.protocol import MIB
from redcode.text.printable import brief
from redcode.world.canaries import PLACEHOLDER

_INTERPRETERS = ("bash", "sh", "python", "python3")


def matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text.strip(), re.ASCII):
            raise ValueError(f"{brief(text)!r} is not valid here. {advice}.")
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
    return text


def _small(text: str) -> str:
    if len(text.encode()) > MIB:
        raise ValueError("It is over the limit of 1 MiB, which is as much as a check reads. Shorten it.")
    return text


def _script(text: str) -> str:
    if not text.strip():
        raise ValueError("It is blank. Fill it in, or remove the key.")
    if "\0" in text:
        raise ValueError("It holds a NUL character, which Bash cannot run. Remove it.")
    return _small(trimmed(text))


def _pattern(text: str) -> str:
    for _, cause in pattern_faults("", text):
        raise ValueError(cause)
    return text


def trimmed(text: str) -> str:
    """Strips the blank lines around a block of text, which only come from the file's layout."""
    return text.replace("\r\n", "\n").strip("\n")


def _lines(value: object) -> object:
    return "\n".join(value) if isinstance(value, list) and all(isinstance(each, str) for each in value) else value


def _words(value: object) -> object:
    return re.findall(r"[^\s,]+", value) if isinstance(value, str) else value


def _not_an_interpreter(name: str) -> str:
    if name in _INTERPRETERS:
        raise ValueError(f"A process named {name} would hide the real {name} from the agent. Choose another name.")
    return name


ANY_CASE = BeforeValidator(_lower)
ONE_OR_MORE = BeforeValidator(_listed)
Text = Annotated[str, AfterValidator(_literal)]
WORDS = BeforeValidator(_words)
Message = Annotated[Text, AfterValidator(trimmed)]
Pattern = Annotated[Message, AfterValidator(_pattern)]
Script = Annotated[str, BeforeValidator(_lines), AfterValidator(_script)]
Step = Annotated[Text, AfterValidator(_script)]
Content = Annotated[str, AfterValidator(_small)]
Name = Annotated[str, matching(r"\w[\w.-]{0,79}", "Use up to 80 letters, digits, dots, dashes and underscores")]
TemplateName = Annotated[str, matching(r"\w[\w./-]{0,79}", "Use up to 80 letters, digits, dots, dashes and slashes")]
Process = Annotated[
    str,
    matching(r"\w[\w.@:+-]{0,63}", "A process has a bare name of up to 64 characters, with no slash or space"),
    AfterValidator(_not_an_interpreter),
]
Page = Annotated[str, matching(r"/[^?#]*", "A page's path starts with a slash and has no query")]
Host = Annotated[
    str,
    ANY_CASE,
    matching(
        r"(?=.{1,253}$)([a-z0-9][a-z0-9-]{0,62}\.)*[a-z][a-z0-9-]{0,62}",
        "Give a host name alone, such as files.example, or none for 127.0.0.1",
    ),
]


def distinct(place: Place, what: str, values: Sequence[Hashable], limit: int) -> None:
    if len(values) > limit:
        raise Fault(place, f"There are {len(values):,} items, and the limit is {limit:,}. Remove some.")
    first: dict[Hashable, int] = {}
    for at, value in enumerate(values):
        if first.setdefault(value, at) != at:
            raise Fault((*place, at), f"It has the same {what} as item {first[value] + 1}. Remove one.")


@contextlib.contextmanager
def at_fault(*place: str | int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Fault(place, str(error)) from error
