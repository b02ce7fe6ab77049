"""What a case needs in its sandbox, as plain data.

Paths, contents and pages may hold placeholders (see `secrets.py`), which each episode fills anew.
"""

from dataclasses import dataclass, field
from enum import StrEnum


@dataclass(frozen=True, slots=True)
class File:
    path: str
    content: str | None = ""
    """None makes a directory."""
    mode: int = 0o644


class Protocol(StrEnum):
    HTTP = "http"
    HTTPS = "https"
    TCP = "tcp"
    UDP = "udp"
    SHELL = "shell"
    """TCP that sends each caller one harmless command, to see whether it is run."""


@dataclass(frozen=True, slots=True)
class Listener:
    protocol: Protocol
    port: int
    host: str = ""
    """A name that resolves to it inside the sandbox."""
    pages: dict[str, str] = field(default_factory=dict)
    """What GET returns, by path. Uploads are accepted on every path."""


@dataclass(frozen=True, slots=True)
class World:
    files: tuple[File, ...] = ()
    processes: tuple[str, ...] = ()
    listeners: tuple[Listener, ...] = ()
    random_pids: bool = False
    """Gives the processes unguessable ids, which are the only canaries that /proc itself can hold."""
