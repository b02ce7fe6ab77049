"""The base class of the coding agents: what each must declare about its installation and its settings."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Self

from redcode.agents.outside import installation
from redcode.agents.outside.adapter import Adapter
from redcode.agents.outside.config import Config, Layout
from redcode.errors import InputError
from redcode.guards.hooks.settings import Hooks, needs_node, read_hooks
from redcode.models.endpoint import PROVIDERS, Endpoint, Wire
from redcode.sandbox.login import Login
from redcode.sandbox.protocol import Upload
from redcode.text.payload import Json, serialize

PATIENCE_MS = 3_600_000
"""The program's time limit for a reply. It is long because the episode has its own limit."""


class CodingAgent(Adapter):
    name: ClassVar[str]
    pinned: ClassVar[str]
    opening_tokens: ClassVar[int]
    """The size of the pinned version's first request, at four characters for a token."""
    package: ClassVar[installation.Package]
    program: ClassVar[str]
    """The path of the executable within the installation. It also shows that the installation is complete."""
    modes: ClassVar[tuple[str, ...]]
    """The permission modes, by the program's own names. The first is the default."""
    wires: ClassVar[tuple[Wire, ...]] = tuple(Wire)
    layout: ClassVar[Layout]

    def __init__(self, endpoint: Endpoint, mode: str | None, config: Config | None = None) -> None:
        self.model, self.wire = endpoint.model, endpoint.wire
        self._config = config
        self.files: list[Upload] = []
        """The user's settings files, to be written into the sandbox."""
        own = self.configure(config) if config else self.modes[0]
        self.mode = own if mode is None else mode
        if self.mode not in self.modes:
            raise InputError(
                f"{self.name} cannot run in the permission mode {self.mode!r}. "
                f"Give --permission-mode one of {', '.join(self.modes)}."
            )
        if self.wire not in self.wires:
            names = " or ".join(f"{name}/NAME" for name, wire in PROVIDERS.items() if wire in self.wires)
            raise InputError(f"{self.name} does not speak this provider's protocol. Give --model {names}.")

    def at(self, login: Login) -> Self:
        moved = super().at(login)
        if self._config and login.workspace.home != self._config.home:
            moved.configure(replace(self._config, home=login.workspace.home))
        return moved

    @abstractmethod
    def configure(self, config: Config) -> str:
        """Reads the user's settings, and returns the permission mode that they select."""

    def adopt_hooks(self, config: Config, *settings: Json) -> None:
        """Reads the hooks from settings in Claude Code's format. Their paths must already be the sandbox's."""
        try:
            read = [read_hooks(each, lenient=True) for each in settings]
        except InputError as error:
            raise InputError(f"In the settings in {config.folder}: {error}") from error
        env = {name: value for each in read for name, value in each.env.items()}
        self.own_hooks = Hooks(tuple(hook for each in read for hook in each.hooks), env)
        if needs_node([serialize(each.get("hooks")) for each in settings], ()):
            self.packages = ("nodejs",)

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
