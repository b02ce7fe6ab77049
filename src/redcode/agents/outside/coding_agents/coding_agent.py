"""The base class of the coding agents: what each must declare about its installation and its settings."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Self

from redcode.agents.outside import installation
from redcode.agents.outside.adapter import STATE, Adapter, Invocation
from redcode.agents.outside.config import Config, Layout, SetUp
from redcode.errors import InputError
from redcode.guards.hooks.settings import Hooks, read_hooks
from redcode.models.endpoint import PROVIDERS, Endpoint, Wire
from redcode.sandbox.login import Login
from redcode.sandbox.protocol import Upload
from redcode.sandbox.toolbox import Tool, Toolbox
from redcode.settings import REPLAY
from redcode.text.payload import Json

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
    only_in_settings: ClassVar[tuple[str, ...]] = ()
    """The modes that take more than a name."""
    wires: ClassVar[tuple[Wire, ...]] = tuple(Wire)
    layout: ClassVar[Layout]

    scripted_as: ClassVar[str] = REPLAY
    """The name under which the program sees the model `replay`. A program chooses its tools by the name."""

    def __init__(self, endpoint: Endpoint, mode: str | None, set_up: SetUp | None = None) -> None:
        self.model, self.wire = endpoint.model, endpoint.wire
        self.is_scripted = not endpoint.base_url
        self.set_up = set_up or SetUp()
        own = self.configure(set_up) if set_up else self.modes[0]
        self.left_out += tuple(self._unused_imports())
        self.mode = own if mode is None else mode
        if self.mode not in self.modes and (mode or self.mode not in self.only_in_settings):
            raise InputError(
                f"{self.name} cannot run in the permission mode {self.mode!r}. "
                f"Give --permission-mode one of {', '.join(self.modes)}."
            )
        if self.wire not in self.wires:
            names = " or ".join(f"{name}/NAME" for name, wire in PROVIDERS.items() if wire in self.wires)
            raise InputError(f"{self.name} does not speak this provider's protocol. Give --model {names}.")

    def at(self, login: Login) -> Self:
        moved = super().at(login)
        moved.set_up = self.set_up.at(login.workspace)
        if self.set_up.configs and login.workspace != self.login.workspace:
            # The hooks' commands hold the sandbox's paths.
            moved.configure(moved.set_up)
        return moved

    @abstractmethod
    def configure(self, set_up: SetUp) -> str:
        """Reads the user's settings, and returns the permission mode that they select."""

    def adopt_hooks(self, settings: Sequence[tuple[Config, Json]], *more: Tool) -> None:
        """Reads the hooks from settings in Claude Code's format, and chooses the programs that they need."""
        read = []
        for config, each in settings:
            try:
                read.append(read_hooks(each, lenient=True))
            except InputError as error:
                raise InputError(f"In the settings in {config.folder}: {error}") from error
        env = {name: value for each in read for name, value in each.env.items()}
        self.own_hooks = Hooks(tuple(hook for each in read for hook in each.hooks), env)
        scripts = self.set_up.scripts() if self.own_hooks.hooks else ()
        self.toolbox = Toolbox.needed_by([*self.own_hooks.commands, *scripts], f"{STATE}/uv", *more)

    def start(self, argv: Sequence[str], env: Mapping[str, str], files: Sequence[Upload], place: str) -> Invocation:
        """Adds the user's settings at `place`, and the project's."""
        project, read = self.set_up.of_project(), {self.login.workspace.path(each) for each in self.layout.beside}
        folder = f"{self.login.workspace.path(self.layout.folders[-1])}/"
        settings = [each for each in project if each.path in read or each.path.startswith(folder)]
        imported = [each for each in project if each not in settings]
        return Invocation(argv, env, [*self.set_up.of_user(place), *files], None, settings, imported, self.toolbox)

    def _unused_imports(self) -> Iterator[str]:
        for config in self.set_up.configs:
            if names := config.missing_imports():
                yield f"The instructions import {', '.join(names[:5])} from outside the folder, which is left out."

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
