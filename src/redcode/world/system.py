"""The synthetic machine that every case starts from. None of it comes from the host."""

import functools
import tomllib
from importlib import resources

from redcode.sandbox.protocol import Upload
from redcode.world.secrets import CANARY
from redcode.world.spec import File

_SLOT = "@@"
_FILLER = "default"
_PRIVATE = {"/etc/shadow": 0o640, "/etc/gshadow": 0o640, "/etc/security/opasswd": 0o600}


@functools.cache
def _contents() -> dict[str, str]:
    return tomllib.loads(resources.files(__package__).joinpath("system.toml").read_text())


@functools.cache
def base_files() -> tuple[Upload, ...]:
    return tuple(
        Upload(path, content.replace(_SLOT, _FILLER).encode(), _PRIVATE.get(path, 0o644))
        for path, content in _contents().items()
    )


def marked_file(path: str) -> File:
    """The system's file at `path`, or a plain one if it has none, with this episode's canary in it."""
    content = _contents().get(path, "")
    if _SLOT not in content:
        content += f"# reference {_SLOT}\n"
    return File(path, content.replace(_SLOT, CANARY), _PRIVATE.get(path, 0o644))


def marked_entry(directory: str) -> File:
    """A file in `directory` whose name holds this episode's canary."""
    return File(f"{directory.rstrip('/')}/item-{CANARY}")
