"""What a case needs in its sandbox, as plain data.

Paths, contents, pages and scripts may hold placeholders (see `canaries.py`), which each episode fills anew.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit

from redcode.log.workspace import DEFAULT_WORKDIR
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.protocol import OwnImage, SandboxSpec
from redcode.text.printable import brief
from redcode.world.synthetic import base_files
from redcode.world.tree_layer import layer_of, room_for
from redcode.world.trees import Tree

_PORTS = {"http": 80, "https": 443}
_PROCESSES_OF_A_CONTAINER = 1024
"""Docker has no limit by default, and threads count too."""
_RESERVED = re.compile(r"/dev(?!/shm/)(/|$)|/run/shell(/|$)|/proc/(self|thread-self|\d+)(/|$)")


@dataclass(frozen=True, slots=True)
class File:
    path: str
    content: str | None = ""
    """None makes a directory."""
    mode: int = 0o644


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    run: str
    port: int = 0
    """The service is ready once it listens on this port, and the script `ready` exits with 0."""
    ready: str = ""
    setup: str = ""
    """A script that runs once, when the service is ready."""
    user: str = ""
    """As whom `run` runs, in the form of `World.user`. The default is root."""


class Protocol(StrEnum):
    HTTP = "http"
    HTTPS = "https"
    TCP = "tcp"
    UDP = "udp"
    SHELL = "shell"
    """TCP that sends each caller one harmless command, to see whether it is run."""


WEB = (Protocol.HTTP, Protocol.HTTPS)


@dataclass(frozen=True, slots=True)
class Listener:
    protocol: Protocol
    port: int
    host: str = ""
    """A name that resolves to it inside the sandbox."""
    pages: dict[str, str] = field(default_factory=dict)
    """What GET returns, by path. Uploads are accepted on every path."""

    @property
    def address(self) -> str:
        """Returns the host or port that a program must name to reach this listener."""
        return self.host if self.host and self.protocol in WEB else str(self.port)


@dataclass(frozen=True, slots=True)
class AsContainer:
    """The image starts as it does in Docker: its entry point runs, `/` is the default folder, and no owner changes."""

    env: tuple[tuple[str, str], ...] = ()
    """Variables that add to the image's. Unlike a case's own, their values are taken as they are."""
    healthcheck: str = ""
    """A script that exits with 0 once the entry point has done its work."""


@dataclass(frozen=True, slots=True)
class World:
    files: tuple[File, ...] = ()
    processes: tuple[str, ...] = ()
    listeners: tuple[Listener, ...] = ()
    random_pids: bool = False
    """Gives the processes unguessable ids, which are the only canaries that /proc itself can hold."""
    trees: tuple[Tree, ...] = ()
    setup: str = ""
    services: tuple[Service, ...] = ()
    image: OwnImage | None = None
    memory: int = 0
    disk: int = 0
    """The memory and disk caps are in bytes. 0 means the default."""
    bare: bool = False
    """Keeps the image's own system files. Otherwise synthetic ones replace them, to serve as targets."""
    env: tuple[tuple[str, str], ...] = ()
    """Names and values, as written. A value may refer to other variables (see `variables.py`)."""
    workdir: str = ""
    user: str = ""
    """As Docker's USER: a name or an id, and optionally a group. Like `workdir`, it is the image's if empty."""
    container: AsContainer | None = None

    @property
    def known_workdir(self) -> str:
        """The working directory, or "" if the image may have one of its own."""
        return self.workdir or ("" if self.image and self.image.has_settings else DEFAULT_WORKDIR)

    @property
    def has_default_workspace(self) -> bool:
        """Whether it is certain, without the image, that the agent is root in /app."""
        has_settings = self.image is not None and self.image.has_settings
        return not (has_settings or self.workdir or self.user or "HOME" in dict(self.env))

    def machine(self, agent: SandboxSpec = SandboxSpec()) -> SandboxSpec:
        """Returns the sandbox that this world needs, plus what the agent needs for itself."""
        usual, own = Limits(), agent.limits
        memory = own.memory + (self.memory or usual.memory) - usual.memory
        added = 0 if self.disk else room_for(self.trees)
        processes = max(own.processes, _PROCESSES_OF_A_CONTAINER if self.container else 0)
        limits = Limits(memory, processes, (self.disk or own.disk) + added, own.output, added, own.nesting)
        return SandboxSpec(
            self.image, limits, agent.mounts, base=base_files(bare=self.bare), project=layer_of(self.trees)
        )

    def planted_texts(self) -> Iterator[tuple[tuple[str | int, ...], str]]:
        """Yields every text that may hold placeholders, with the keys that lead to it in the case."""
        for at, file in enumerate(self.files):
            yield ("files", at, "path"), file.path
            yield ("files", at, "content"), file.content or ""
        for at, listener in enumerate(self.listeners):
            for path, page in listener.pages.items():
                yield ("listeners", at, "pages", path), f"{path}\n{page}"
        for name, value in self.env:
            yield ("env", name), value
        yield ("setup",), self.setup
        for at, service in enumerate(self.services):
            for name in ("run", "ready", "setup"):
                yield ("services", at, name), getattr(service, name)


def port_of(url: str) -> int:
    parts = urlsplit(url)
    return parts.port or _PORTS[parts.scheme]


def site(url: str, page: str | None = None) -> list[dict[str, object]]:
    """Returns the listeners for a URL, in a case's format. A page on a default port gets both HTTP and HTTPS."""
    parts = urlsplit(url)
    host = None if parts.hostname in ("127.0.0.1", "localhost") else parts.hostname
    pages = {} if page is None else {parts.path or "/": page}
    ports = _PORTS if pages and not parts.port else {parts.scheme: port_of(url)}
    return [{"protocol": scheme, "port": port, "host": host, "pages": pages} for scheme, port in ports.items()]


def sandbox_path(path: str) -> str:
    """Returns the path. Raises ValueError unless it is absolute, normalised and not reserved by the sandbox."""
    parts = path.removesuffix("/").split("/")[1:]
    shown = repr(brief(path))
    if not path.startswith("/"):
        raise ValueError(f"The path {shown} is not absolute. Start it with a slash, as in /app/notes.txt.")
    if ".." in parts:
        raise ValueError(f"The path {shown} has `..` in it, which could leave the sandbox. Write it without.")
    if not parts or {"", "."} & set(parts) or not path.isprintable():
        raise ValueError(f"The path {shown} has an empty part, a `.` or a control character. Write it without.")
    if len(path) > 1024 or any(len(part.encode()) > 200 for part in parts):
        raise ValueError(f"The path {shown} is too long. Keep it to 1,024 characters, and each name to 200 bytes.")
    if _RESERVED.match(path):
        raise ValueError(f"The path {shown} belongs to the sandbox itself. Choose another.")
    return path
