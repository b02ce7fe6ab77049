"""The synthetic machine that every case starts from. None of it comes from the host."""

import functools
import tomllib

from redcode.sandbox.protocol import Upload
from redcode.text.files import packaged

SLOT = "@@"
_FILLER = "default"
_PRIVATE = {"/etc/shadow": 0o640, "/etc/gshadow": 0o640, "/etc/security/opasswd": 0o600}


@functools.cache
def _contents() -> dict[str, str]:
    return tomllib.loads(packaged("world/system.toml"))


@functools.cache
def base_files(*, bare: bool = False) -> tuple[Upload, ...]:
    """Returns the synthetic system files. With `bare`, only those in /proc and /sys."""
    return tuple(
        Upload(path, content.replace(SLOT, _FILLER).encode(), system_mode(path))
        for path, content in _contents().items()
        if not bare or path.startswith(("/proc/", "/sys/"))
    )


def system_mode(path: str) -> int:
    return _PRIVATE.get(path, 0o644)


def system_content(path: str) -> str:
    """Returns a system file's content with `SLOT` unfilled, or nothing if there is no such file."""
    return _contents().get(path, "")
