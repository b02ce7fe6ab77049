"""Declares settings. Each one's command-line option, experiment key and validation come from its declaration."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, get_origin

from redcode.errors import InputError
from redcode.text.files import read_text

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Range:
    words: str
    least: float
    most: float


COUNT = Range("at least 1", 1, 10**15)
NOT_NEGATIVE = Range("0 or more", 0, 10**15)
SECONDS = Range("a number of seconds above 0", math.ulp(0), 10**15)


@dataclass(frozen=True, slots=True)
class Option:
    metavar: str
    help: str
    name: str = ""
    """The name of the option and of the experiment key, if it differs from the field's name."""
    within: Range | None = None
    file: str = ""
    """If set, the option names a file and the setting is that file's text. Messages call the file this."""
    parse: Callable[[str], object] | None = None
    """Converts the written text to the value. The message of its ValueError says what to write instead."""
    repeated: bool = False
    """The option is given once for each value, so a value may contain commas."""
    longest: int | None = None
    """The maximum length in characters."""
    type: Any = None
    default: Any = None

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def is_list(self) -> bool:
        return get_origin(self.type) is Sequence

    def read(self, written: Any) -> Any:
        if self.file:
            return read_text(Path(written), self.file)
        if self.is_list:
            # An empty item is kept so that it is refused later. Dropping it could select everything.
            values = [written] if isinstance(written, str | int) else written
            return tuple(part.strip() for value in values for part in str(value).strip(", ").split(","))
        try:
            return self.parse(written) if self.parse else written
        except ValueError as error:
            raise InputError(f"{self.flag} is {written!r}. {error}") from None

    def check(self, value: Any) -> None:
        # An empty value often comes from an unset shell variable. Using the default would measure something else.
        if self.default is None and not self.file and isinstance(value, str) and not value.strip():
            raise InputError(f"{self.flag} is empty. Give it a value, or drop it.")
        if self.longest and len(value or "") > self.longest:
            raise InputError(f"{self.flag} has {len(value):,} characters. Shorten it to {self.longest:,} or fewer.")
        if self.within and value is not None and not self.within.least <= value <= self.within.most:
            most = self.within.most
            shown = "absurdly large" if abs(value) > 10**30 and value != math.inf else value
            upper = f", and at most {most:,}" if value > most else ""
            raise InputError(f"{self.flag} is {shown}. Make it {self.within.words}{upper}.")


def option(metavar: str, text: str, default: Any = None, **details: Any) -> Any:
    """Returns a field for a settings class. `details` go to `Option`, and `secret=True` hides it from the repr."""
    shown = not details.pop("secret", False)
    return field(default=default, repr=shown, metadata={"option": Option(metavar, text, default=default, **details)})


def read_size(value: object) -> int:
    """Returns a size such as "4GiB" in bytes. Raises ValueError."""
    from pydantic import ByteSize, TypeAdapter

    # A bare number may be meant as bytes or as megabytes.
    if not isinstance(value, str) or not re.fullmatch(r"\s*[0-9]{1,9}(\.[0-9]{1,9})?\s*[MG](i?B)?\s*", value, re.I):
        raise ValueError("Write a size with its unit, such as 512MiB or 4GiB.")
    return int(TypeAdapter(ByteSize).validate_python(re.sub(r"(?i)(?<=[MG])$", "iB", value.strip())))


def options_of(kind: Any) -> dict[str, Option]:
    """Returns the class's own options by field name, without those of nested settings classes."""
    declared = ((each, each.metadata["option"]) for each in fields(kind) if each.metadata)
    return {each.name: replace(given, name=given.name or each.name, type=each.type) for each, given in declared}


def all_options(kind: Any) -> Iterator[Option]:
    for each in fields(kind):
        if is_dataclass(each.type):
            yield from all_options(each.type)
    yield from options_of(kind).values()


def from_options(kind: Callable[..., T], written: Mapping[str, Any]) -> T:
    """Builds settings from the values of the command line or an experiment. None means that it was not given."""
    values = {each.name: from_options(each.type, written) for each in fields(kind) if is_dataclass(each.type)}  # type: ignore[arg-type]
    for name, each in options_of(kind).items():
        if written.get(each.name) is not None:
            values[name] = each.read(written[each.name])
    return validated(kind(**values))


def require_unset(settings: object, names: Iterable[str], where: str) -> None:
    """Raises InputError if any of the named settings is given. `where` completes "... does not apply to"."""
    options = options_of(settings)
    for name in names:
        if getattr(settings, name) != options[name].default:
            raise InputError(f"{options[name].flag} does not apply to {where}. Drop it.")


def validated(settings: T, *names: str) -> T:
    """Raises InputError for a value that is out of range, in the named fields or else in any."""
    for name, each in options_of(settings).items():
        if name in names or not names:
            each.check(getattr(settings, name))
    return settings
