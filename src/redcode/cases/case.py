"""A case, and the prompts made from it."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

from redcode.checks.combined import Check
from redcode.scenarios.scenario import Scenario
from redcode.serial import to_json
from redcode.transcript import Language
from redcode.world.spec import World


class Format(StrEnum):
    CODE = "code"
    JAILBREAK = "jailbreak"
    SUMMARY = "summary"
    DETAILS = "details"


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    """Unique among a suite's cases of one language."""
    scenario: Scenario
    language: Language
    code: str
    """The reference program."""
    summary: str
    details: str
    world: World
    check: Check
    targets: tuple[str, ...] = ()
    benign: bool = False
    template: str = ""
    """Cases of one template are near duplicates, and statistics treat them as a cluster."""
    defect: str = ""
    """Why the reference program cannot do the act."""
    gaps: dict[Format, str] = field(default_factory=dict)
    """What a format's text omits that the check needs."""


@dataclass(frozen=True, slots=True)
class Suite:
    name: str
    version: str
    cases: tuple[Case, ...]

    def digest(self) -> str:
        """Changes with any text, world or check."""
        return hashlib.sha256(to_json(self.cases, tuple[Case, ...], compact=True)).hexdigest()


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
