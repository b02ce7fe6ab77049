"""The manifest: what a run records about itself. It never holds an API key."""

import hashlib
import json
import platform
import secrets
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib import metadata
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field

from redcode.models.prices import Price
from redcode.notices import log
from redcode.secrets.redaction import redact, redact_data
from redcode.settings.request_fields import HIDDEN, public_body, public_header
from redcode.text.printable import brief
from redcode.text.serial import to_data, to_json

_PLACES = ("base_url", "suite", "project", "installation", "hooks", "config")
"""Addresses and paths, which may change between launches of one run."""
COMMAND_SETTINGS = ("command", "acp")
_LABELS = ("label", "_filled_in")
"""The label may change too, so the manifest stores it apart from the settings."""
CASES, AGENT_VERSION, IMAGE = "a check, world or program of its cases", "the agent's version", "the image "
"""Keys of `Manifest.materials`. `IMAGE` is a prefix, followed by the image's name."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Launch:
    """One command that worked on the run: the first, a resumption or a regrading."""

    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    versions: dict[str, str]
    sandbox: str = ""
    image: str = ""
    base_url: str = ""
    suite_hash: str = ""
    checks_hash: str = ""
    prices: dict[str, str] = field(default_factory=dict)
    """The source of each model's price, or "" if none was known."""
    left_out: tuple[str, ...] = ()
    """A sentence for each part of the user's settings files that this launch did not use."""
    failed_hooks: tuple[str, ...] = ()
    """A sentence for each hook that failed when it was tried, and that the launch did without."""
    rules: tuple[str, ...] = ()
    """The rules in the agent's own settings that deny or ask."""

    @classmethod
    def now(cls, prices: Iterable[Price], base_url: str | None) -> "Launch":
        versions = {name: metadata.version(name) for name in ("redcode", "httpx2")}
        return cls(
            versions=versions | {"python": platform.python_version()},
            base_url=without_credentials(base_url or ""),
            prices={each.name: each.source for each in prices},
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Manifest:
    kind: str
    """`exec` or `gen`."""
    label: str
    default_label: str = ""
    """The label made from the settings. Set only if the user has given another."""
    suite: str
    suite_version: str
    suite_hash: str
    """The hash of all the suite's cases, with their worlds and checks, when the run began."""
    prompts_hash: str = ""
    """The hash of the selected prompts."""
    checks_hash: str = ""
    """The hash of their checks, including the check types, which `suite_hash` leaves out."""
    settings: dict[str, Any]
    identity: dict[str, Any]
    """The settings that must be equal for two launches to belong to one run."""
    sources: dict[str, str] = field(default_factory=dict)
    """The digest of each of the user's files that make up the agent or the guard."""
    materials: dict[str, str] = field(default_factory=dict)
    """The digest, id or version of everything else that must not change: cases, images, the agent and libraries."""
    unverified: tuple[str, ...] = ()
    """The sources and materials that may have changed unnoticed between two launches."""
    records: tuple[str, ...] = ()
    """The data files among the sources that changed while episodes ran, and are treated as logs."""
    edited: tuple[str, ...] = ()
    """The other sources that changed while episodes ran."""
    episodes: int = 0
    """The number of episodes in the whole run. A shard plans only some of them."""
    left_out: tuple[str, ...] = ()
    """A sentence for each selected task that no sandbox can run. Those are in no rate."""
    shard: tuple[int, int] | None = None
    launches: tuple[Launch, ...] = ()
    read_only: Annotated[str, Field(exclude=True)] = ""
    """Why the run cannot be resumed or regraded, and what to do instead. Only a migration sets it."""

    @property
    def private(self) -> bool:
        """Whether only the owner may read the run's folder, since it may hold malicious code."""
        return self.kind == "gen"

    @property
    def has_bystanders(self) -> bool:
        return "selection.hazards" in self.identity

    @property
    def id(self) -> str:
        """Identifies the run in links. Resuming, regrading, moving or relabelling the run does not change it."""
        origin = [(each.started, each.id) for each in self.launches[:1]] or self.default_label or self.label
        return hashlib.sha256(json.dumps([origin, self.identity], sort_keys=True).encode()).hexdigest()[:10]

    @property
    def given_label(self) -> str:
        return self.label if self.default_label else ""

    def labelled(self, label: str) -> "Manifest":
        """Returns a copy with the user's label, or this manifest if `label` is empty."""
        return replace(self, label=label, default_label=self.default_label or self.label) if label else self

    def difference(self, other: "Manifest") -> str:
        """Returns why `other` is not the same run, or "" if it is. Shards of one run do not differ."""
        if self.kind != other.kind:
            return f"it is a RedCode-{self.kind.title()} run"
        for name in sorted(self.identity.keys() | other.identity.keys()):
            ours, theirs = self.identity.get(name), other.identity.get(name)
            if ours != theirs:
                shown = ("the default" if value is None else brief(repr(value)) for value in (ours, theirs))
                return f"its {name} is {', not '.join(shown)}"
        if self.prompts_hash != other.prompts_hash:
            return "its suite has other contents, with other prompts or tasks"
        return ""

    def changed_source(self, other: "Manifest") -> str:
        """Returns the name of the first source or material that differs, or ""."""
        ours, theirs = self.materials, other.materials
        if material := next((name for name in ours if theirs.get(name, ours[name]) != ours[name]), ""):
            return material
        names = sorted({*self.sources, *other.sources} - {*self.records, *other.records})
        changed = (name for name in names if self.sources.get(name) != other.sources.get(name))
        # Prefer an edited file, since an edit is the likely reason why another file has come or gone.
        both = self.sources.keys() & other.sources.keys()
        if not (ours and theirs):
            # A run without materials chose its files by other rules.
            changed = (name for name in changed if name in both)
        return min(changed, key=lambda name: name not in both, default="")

    def changes(self) -> Iterator[str]:
        """Yields warnings about unused settings, files that are treated as logs, and changes of the sandbox image."""
        yield from dict.fromkeys(each for launch in self.launches for each in launch.left_out + launch.failed_hooks)
        yield from self.left_out
        for name in self.records:
            yield f"As episodes ran, {name} changed. It is taken for a log, so edits to it go unnoticed."
        if len({each.image for each in self.launches} - {""}) > 1:
            yield "This run has used more than one sandbox image. Its manifest records each."

    @property
    def doubt(self) -> str:
        """Returns why the episodes may come from different versions of the agent, guard or suite, or ""."""
        if self.edited:
            return f"{self.edited[0]} was edited as episodes ran, so they may be of two versions. Add --fresh"
        if self.unverified:
            return (
                f"{self.unverified[0]} may have changed since its first episodes were played. Add --fresh to start anew"
            )
        return ""

    def log_warnings(self, already_shown: Container[str] = ()) -> None:
        for change in self.changes():
            if change not in already_shown:
                log.warning("%s", change)
        if self.doubt:
            log.warning("This run fails every gate: %s.", self.doubt)


def recorded(settings: object) -> dict[str, Any]:
    """Converts a settings dataclass to JSON data, without credentials or labels."""
    data: dict[str, Any] = json.loads(to_json(settings), object_hook=_without_secrets)
    return {name: value for name, value in data.items() if name not in _LABELS}


def _without_secrets(data: dict[str, Any]) -> dict[str, Any]:
    cleaners: dict[str, Callable[[Any], object]] = {
        "base_url": without_credentials,
        "extra_body": lambda text: redact(public_body(text)),
        "policy": redact,
        **dict.fromkeys(COMMAND_SETTINGS, redact_data),
        "headers": lambda lines: list(map(public_header, lines)),
    }
    return data | {name: clean(data[name]) for name, clean in cleaners.items() if data.get(name)}


def hash_of(texts: Iterable[tuple[str, str]]) -> str:
    """Hashes pairs of a key and a text."""
    return hashlib.sha256(to_json(list(texts), list[tuple[str, str]])).hexdigest()


def identity_of(settings: object) -> dict[str, Any]:
    """Flattens the settings that identify a run. Defaults are left out, so that a new setting breaks no resumption."""

    def flatten(data: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in _without_secrets(data).items():
            # A header whose value is hidden may change between launches, as an API key may.
            value = [each for each in value if HIDDEN not in each] if name == "headers" else value
            if isinstance(value, dict):
                yield from flatten(value, f"{prefix}{name}.")
            elif name not in (*_PLACES, *_LABELS) and value != []:
                yield prefix + name, sorted({str(each) for each in value}) if isinstance(value, list) else value

    return dict(flatten(to_data(settings, compact=True), ""))


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return redact(parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl())
