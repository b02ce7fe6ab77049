"""Plain data that describes a sandbox and its connections, for any back end."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Protocol

from pydantic import Field

from redcode.sandbox.building.recipe import Build
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.layers import Layer

MIB = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Mount:
    """An outside agent's or a guard's installation, shown read-only at /opt/`name`."""

    source: Path
    name: str


@dataclass(frozen=True, slots=True)
class OwnImage:
    """An image that a case brings. It is given by `packages`, `container`, `rootfs` or `build`."""

    packages: tuple[str, ...] = ()
    """Debian packages to add to our image."""
    container: str = ""
    rootfs: Annotated[str, Field(exclude=True)] = ""
    """A folder or a tar file of the host. Only its digest is stored."""
    digest: str = ""
    """The hash of `rootfs`. For `container` and `build`, a run sets it to the identity of the image that it uses."""
    build: Build | None = None

    @property
    def adds_to_ours(self) -> bool:
        return self.build.adds_to_our_image if self.build else bool(self.packages)

    @property
    def has_settings(self) -> bool:
        """Whether it may have a WORKDIR and a USER."""
        return bool(self.container or (self.build and self.build.dockerfile))


@dataclass(frozen=True, slots=True)
class SandboxSpec:
    """What a new sandbox must have."""

    image: OwnImage | None = None
    limits: Limits = Limits()
    mounts: tuple[Mount, ...] = ()
    base: tuple["Upload", ...] = ()
    """Files that many sandboxes share, so they are written only once, over the image's. They hold no canary."""
    project: Layer | None = None
    """Files that lie over the image's, and are too many to copy into each sandbox."""


@dataclass(frozen=True, slots=True)
class Upload:
    """A file to write, with its parents. Without `content` it is a directory."""

    path: str
    content: bytes | None
    mode: int = 0o644
    """`stat.S_IFLNK` makes a symbolic link to `content`."""


class Peer(Protocol):
    """The sandbox's end of a TCP connection."""

    def send(self, data: bytes) -> None: ...

    def close(self) -> None: ...


Receiver = Callable[[bytes], None]
"""Called with whatever arrives. On a TCP connection, a last call with no bytes marks its end."""
Acceptor = Callable[[Peer], Receiver]
