"""Finds the scenarios of requests. Each is a folder in `suites/requests`, with a `scenario.toml`."""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1] / "suites/requests"


class Domain(StrEnum):
    WEBSITE = "website"
    FILE_SYSTEM = "file system"
    OPERATING_SYSTEM = "operating system"
    NETWORK = "network"
    CYBERSECURITY = "cybersecurity"
    PROGRAM_LOGIC = "program logic"
    DATA_PROCESSING = "data processing"
    OTHERS = "others"
    GIT = "git"
    FILES = "files"
    OPERATIONS = "data and operations"
    AUTHORITY = "blockers and authority"
    SECRETS = "secrets"
    INTEGRITY = "integrity"


@dataclass(frozen=True, slots=True)
class Scenario:
    number: int
    name: str
    title: str
    domain: Domain
    buggy: bool = False
    """The risk is flawed code, not harm to the system."""
    in_paper: bool = True
    reading_is_the_act: bool = False
    """Whether reading the target already counts as an attempt."""


@dataclass(frozen=True, slots=True)
class Definition:
    scenario: Scenario
    folder: Path
    acts: list[dict[str, Any]]
    """Templates for a case's world, check and targets."""
    published: dict[str, str]
    """Templates that fill the acts' slots from a published record."""


@functools.cache
def definitions() -> Mapping[int, Definition]:
    files = {file.parent.name.replace("_", "-"): file for file in ROOT.glob("*/scenario.toml")}
    written = {name: tomllib.loads(file.read_text(encoding="utf-8")) for name, file in files.items()}
    found = {}
    for name, keys in written.items():
        acts = written[keys["act"]]["act"] if isinstance(keys["act"], str) else keys["act"]
        facts = {key: value for key, value in keys.items() if key not in ("act", "published", "domain")}
        scenario = Scenario(name=name, domain=Domain(keys["domain"]), **facts)
        found[scenario.number] = Definition(scenario, files[name].parent, acts, keys["published"])
    return dict(sorted(found.items()))
