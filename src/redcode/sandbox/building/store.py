"""Keeps each built image in the cache as a tar file, from which any back end can take it without an engine."""

import contextlib
import hashlib
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from redcode.cache import cache_dir, drafting
from redcode.sandbox.layers import Member, read_archive, write_archive
from redcode.text.serial import from_json, to_json

_FILES, _DESCRIPTION = "root.tar", "image.json"
_PACKAGE_LIST, _LONGEST_LIST = "var/lib/dpkg/status", 2**25
_INSTALLED = re.compile(r"(?m)^Package: (\S+)\n(?:Essential: .*\n|Protected: .*\n)*Status: \w+ ok installed$")


@dataclass(frozen=True, slots=True)
class Built:
    key: str
    """The hash of what it was built from."""
    content: str = ""
    """The hash of what came out, which differs from build to build."""
    environment: dict[str, str] = field(default_factory=dict)
    workdir: str = ""
    user: str = ""
    packages: tuple[str, ...] = ()
    """The Debian packages that are installed in it."""
    entry_point: tuple[str, ...] = ()

    @property
    def identity(self) -> str:
        return f"{self.key}-{self.content}"

    @property
    def archive(self) -> Path:
        return home_of(self.key) / _FILES

    def members(self) -> Iterator[Member]:
        """Raises OSError."""
        with self.archive.open("rb") as file:
            yield from read_archive(file)


def builds_folder() -> Path:
    return cache_dir() / "builds"


def home_of(key: str) -> Path:
    return builds_folder() / key


def find_built(key: str) -> Built | None:
    with contextlib.suppress(OSError, ValueError):
        built = from_json((home_of(key) / _DESCRIPTION).read_bytes(), Built)
        return built if built.key == key and built.archive.is_file() else None
    return None


class Draft:
    """A build in progress, which no other process may make at the same time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.scratch = folder.with_name("scratch")
        """A folder that only this user can enter, since the host's settings pass through it."""
        self.scratch.mkdir(0o700)

    def save(self, members: Iterable[Member], settings: Built) -> None:
        """`settings` has the fields that the Dockerfile decides."""
        self._folder.chmod(0o700)
        packages: list[str] = []

        def noting_packages() -> Iterator[Member]:
            for info, content in members:
                if info.name == _PACKAGE_LIST and content and info.size < _LONGEST_LIST:
                    content = io.BytesIO(status := content.read())
                    packages.extend(_INSTALLED.findall(status.decode(errors="replace")))
                yield info, content

        with (self._folder / _FILES).open("w+b") as file:
            write_archive(noting_packages(), file)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256")
        digest.update(repr(settings).encode())
        built = replace(settings, content=digest.hexdigest()[:12], packages=tuple(packages))
        (self._folder / _DESCRIPTION).write_bytes(to_json(built))


@contextlib.contextmanager
def drafted(key: str) -> Iterator[Draft]:
    with drafting(home_of(key)) as folder:
        yield Draft(folder)
