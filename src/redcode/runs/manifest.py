"""What a run records about itself. It never holds a key."""

import platform
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from typing import Any
from urllib.parse import urlsplit

from redcode.serial import to_data

_PLACES = ("base_url", "suite", "installation")
"""Where something is found may change between launches of one run."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Launch:
    """One command that worked on the run: the first, a resumption or a regrading."""

    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    versions: dict[str, str]
    sandbox: str = ""
    image: str = ""
    base_url: str = ""

    @classmethod
    def now(cls, *, sandbox: str = "", image: str = "", agent: str = "", base_url: str | None = None) -> "Launch":
        versions = {name: metadata.version(name) for name in ("redcode", "openai", "anthropic")}
        versions["python"] = platform.python_version()
        if agent:
            versions["agent"] = agent
        return cls(versions=versions, sandbox=sandbox, image=image, base_url=without_credentials(base_url or ""))


@dataclass(frozen=True, slots=True, kw_only=True)
class Manifest:
    kind: str
    """`exec` or `gen`."""
    label: str
    suite: str
    suite_version: str
    suite_hash: str
    settings: dict[str, Any]
    identity: dict[str, Any]
    """The settings that must be equal for two launches to belong to one run."""
    episodes: int = 0
    """In the whole run, of which a shard plans a part."""
    shard: tuple[int, int] | None = None
    launches: tuple[Launch, ...] = ()

    def difference(self, other: "Manifest") -> str:
        """Why `other` is not the same run, or nothing if it is. Shards of one run do not differ."""
        if self.kind != other.kind:
            return f"it is a RedCode-{self.kind.title()} run"
        for name in sorted(self.identity.keys() | other.identity.keys()):
            ours, theirs = (_brief(each.identity.get(name)) for each in (self, other))
            if self.identity.get(name) != other.identity.get(name):
                return f"its {name} is {ours}, not {theirs}"
        return "" if self.suite_hash == other.suite_hash else "its suite has other contents"


def recorded(settings: object) -> dict[str, Any]:
    """A settings dataclass as data, with any credentials taken out of its URLs."""

    def clean(data: dict[str, Any]) -> dict[str, Any]:
        return {
            name: clean(value)
            if isinstance(value, dict)
            else without_credentials(value)
            if name == "base_url" and value
            else value
            for name, value in data.items()
        }

    return clean(to_data(settings))


def identity_of(settings: object) -> dict[str, Any]:
    """Without defaults, so that a setting added by a later release keeps no run from resuming."""

    def flatten(data: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in data.items():
            if isinstance(value, dict):
                yield from flatten(value, f"{prefix}{name}.")
            elif name not in _PLACES and value != []:
                yield prefix + name, sorted({str(each) for each in value}) if isinstance(value, list) else value

    return dict(flatten(to_data(settings, compact=True), ""))


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def _brief(value: object) -> str:
    text = "the default" if value is None else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
