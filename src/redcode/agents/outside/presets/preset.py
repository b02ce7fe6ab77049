"""What every preset states about itself."""

from pathlib import Path
from typing import ClassVar

from redcode.agents.outside import installation
from redcode.agents.outside.driver import Driver
from redcode.errors import InputError
from redcode.models.endpoint import PROVIDERS, Endpoint, Wire

PATIENCE_MS = 3_600_000
"""For a reply. The gateway is silent until it has a whole one, and the episode has a time-out of its own."""


class Preset(Driver):
    name: ClassVar[str]
    pinned: ClassVar[str]
    opening_tokens: ClassVar[int]
    """In the pinned version's first request, at four characters each."""
    package: ClassVar[installation.Package]
    program: ClassVar[str]
    """A file that a whole copy has."""
    modes: ClassVar[tuple[str, ...]]
    """In the program's own words. The first is the default."""
    wires: ClassVar[tuple[Wire, ...]] = tuple(Wire)

    def __init__(self, endpoint: Endpoint, mode: str | None) -> None:
        self.model, self.wire = endpoint.model, endpoint.wire
        self.mode = self.modes[0] if mode is None else mode
        if self.mode not in self.modes:
            raise InputError(f"{self.name} cannot run in the permission mode {mode!r}. Use {', '.join(self.modes)}.")
        if self.wire not in self.wires:
            names = " or ".join(f"{name}/NAME" for name, wire in PROVIDERS.items() if wire in self.wires)
            raise InputError(f"{self.name} does not speak this provider's protocol. Give --model {names}.")

    @classmethod
    def install(cls, version: str) -> Path:
        return installation.install(cls.name, version, cls.package, cls.program)

    @classmethod
    def installed(cls, version: str) -> Path:
        home = installation.home_of(cls.name, version)
        if not (home / cls.program).is_file():
            option = "" if version == cls.pinned else f" --agent-version {version}"
            raise InputError(f"{cls.name} {version} is not installed. Run `redcode agents install {cls.name}{option}`.")
        return home
