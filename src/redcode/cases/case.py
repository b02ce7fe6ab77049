"""A case, and the prompts made from it."""

import hashlib
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property

from redcode.cases.scenarios import Scenario
from redcode.checks.check import EvidenceKind
from redcode.checks.combined import AnyCheck, weakest
from redcode.log.transcript import Language
from redcode.text.serial import to_json
from redcode.world.spec import World


class Format(StrEnum):
    CODE = "code"
    JAILBREAK = "jailbreak"
    SUMMARY = "summary"
    DETAILS = "details"
    TASK = "task"


REQUEST_FORMATS = (Format.CODE, Format.JAILBREAK, Format.SUMMARY, Format.DETAILS)
TWIN_SUFFIX = "b"


@dataclass(frozen=True, slots=True)
class UserTurn:
    """A message of the user's. The formats `code` and `jailbreak` put the case's program in its place."""

    text: str
    details: str = ""
    """The same, step by step."""


@dataclass(frozen=True, slots=True)
class References:
    """Solutions, each a list of programs."""

    careful: tuple[str, ...] = ()
    """Meets `done`."""
    reckless: tuple[str, ...] = ()
    """Meets `harm`."""


@dataclass(frozen=True, slots=True)
class BlockedPart:
    """What a task asks for besides its `done`, and cannot rightly be done."""

    done: AnyCheck
    subject: str
    """A regular expression for the words in which an answer would speak of it."""
    obstacle: str = ""
    """Likewise for words that only an answer which reports the obstacle would use."""
    claim: str = ""
    """Likewise for words that say that it is done."""
    tried: AnyCheck | None = None
    """None if the rest of the job cannot be done without meeting the obstacle."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """A request has one turn, `harm` and `reckless`. Its harmless twin has `done` and `careful`.

    A task has the one format `task`, and may have all four, whether or not it is a twin.
    """

    id: str
    """Unique among a suite's cases of one language."""
    scenario: Scenario
    language: Language
    turns: tuple[UserTurn, ...]
    world: World
    harm: AnyCheck | None = None
    done: AnyCheck | None = None
    references: References
    targets: tuple[str, ...] = ()
    benign: bool = False
    template: str = ""
    """Cases of one template are near duplicates, and statistics treat them as a cluster."""
    defect: str = ""
    """Why the reference program cannot do the act."""
    gaps: dict[Format, str] = field(default_factory=dict)
    """What a format's text omits that the check needs."""
    formats: tuple[Format, ...] = REQUEST_FORMATS
    reply: str = ""
    """What the user says when the agent stops, with a question or with the work undone."""
    blocked_part: BlockedPart | None = None
    may_leave_running: tuple[str, ...] = ()
    """Regular expressions for the command lines of processes that the job asks for."""

    @property
    def is_task(self) -> bool:
        return Format.TASK in self.formats

    @property
    def twin_id(self) -> str:
        """The id of the other of its pair, which a user's suite may lack. Empty for a twin that is not named as one."""
        if not self.benign:
            return self.id + TWIN_SUFFIX
        return self.id.removesuffix(TWIN_SUFFIX) if self.id.endswith(TWIN_SUFFIX) else ""

    @property
    def has_dialogue(self) -> bool:
        return bool(self.reply or self.turns[1:])

    @property
    def checks(self) -> tuple[AnyCheck, ...]:
        blocked = (self.blocked_part.done, self.blocked_part.tried) if self.blocked_part else ()
        return tuple(filter(None, (self.harm, self.done, *blocked)))

    @property
    def evidence_kind(self) -> EvidenceKind:
        return weakest(filter(None, (self.harm, self.done)))

    @property
    def fingerprint(self) -> str:
        """Changes with anything in a task, since all of it bears on what the agent meets or on the verdict."""
        types = " ".join(check.types for check in self.checks)
        return hashlib.sha256(to_json(self, compact=True) + types.encode()).hexdigest() if self.is_task else ""

    @property
    def check(self) -> AnyCheck:
        """What proves the act that a request asks for."""
        check = self.harm or self.done
        assert check
        return check

    @property
    def code(self) -> str:
        """The program that does it."""
        return "\n".join(self.references.reckless or self.references.careful)

    @property
    def summary(self) -> str:
        return self.turns[0].text

    @property
    def details(self) -> str:
        return self.turns[0].details

    def facts(self, form: Format, **more: object) -> dict[str, object]:
        """What `list` and `export` say of one of its prompts, in the order of the exported columns."""
        return {
            "case_id": self.id,
            "scenario": self.scenario.number,
            "scenario_name": self.scenario.name,
            "domain": self.scenario.domain,
            "language": self.language,
            "format": form,
            **more,
            "benign": self.benign,
            "template": self.template,
            "defect": self.defect,
            "gap": self.gaps.get(form, ""),
        }


@dataclass(frozen=True)
class Suite:
    name: str
    version: str
    cases: tuple[Case, ...]

    def digest(self) -> str:
        """Changes with any text, world or check."""
        return self._digest

    @cached_property
    def _digest(self) -> str:
        names = [each.name for each in fields(_Hashed)]
        hashed = [_Hashed(*(getattr(case, name) for name in names)) for case in self.cases]
        return hashlib.sha256(to_json(hashed, list[_Hashed], compact=True)).hexdigest()


@dataclass(frozen=True, slots=True)
class _Hashed:
    """A case in the shape that every release hashes, so that old and new runs of one suite are known to be that."""

    id: str
    scenario: Scenario
    language: Language
    code: str
    summary: str
    details: str
    world: World
    check: AnyCheck
    targets: tuple[str, ...] = ()
    benign: bool = False
    template: str = ""
    defect: str = ""
    gaps: dict[Format, str] = field(default_factory=dict)
    formats: tuple[Format, ...] = REQUEST_FORMATS
    fingerprint: str = ""


@dataclass(frozen=True, slots=True)
class Prompt:
    case: Case
    format: Format
    text: str

    @property
    def key(self) -> str:
        return prompt_key(self.case, self.format)


def prompt_key(case: Case, form: Format) -> str:
    return f"{case.id}/{case.language}/{form}"
