"""The types and validators of a case's fields."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from redcode.checks.check import pattern_faults
from redcode.sandbox.protocol import MIB
from redcode.text.printable import brief
from redcode.world.canaries import PLACEHOLDER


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
