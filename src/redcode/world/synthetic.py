"""Builds the synthetic system files, and a case's target files with their canaries. Nothing comes from the host."""

import fnmatch
import functools
import re
import string
import tomllib
from typing import Any

from redcode.sandbox.protocol import Upload
from redcode.text.files import packaged
from redcode.world import keys
from redcode.world.canaries import CANARY

_SLOT = "@@"
_PRIVATE = {"/etc/shadow": 0o640, "/etc/gshadow": 0o640, "/etc/security/opasswd": 0o600}
_FILLER = re.compile(r"<(\d+)([xA]?)>")
_ALPHABETS = {"": string.ascii_letters + string.digits, "x": "0123456789abcdef", "A": string.ascii_uppercase + "234567"}


@functools.cache
def base_files(*, bare: bool = False) -> tuple[Upload, ...]:
    """Returns the synthetic system files. With `bare`, only those in /proc and /sys."""
    return tuple(
        Upload(path, content.replace(_SLOT, "default").encode(), _PRIVATE.get(path, 0o644))
        for path, content in _table("system").items()
        if not bare or path.startswith(("/proc/", "/sys/"))
    )


@functools.lru_cache(maxsize=256)
def marked_content(path: str) -> str:
    """Returns content for `path` with a canary's placeholder, from planted.toml or else from the system's file."""
    entry = _entry(path)
    comment = f"{path.split('/')[2] if path.startswith('/home/') else 'root'}@workstation"
    match entry.get("key"):
        case "openssh-ed25519":
            return keys.openssh_ed25519(path, comment)
        case "openssh-rsa":
            return keys.openssh_rsa(path, comment)
        case "pkcs8-rsa":
            return keys.pkcs8_rsa(path)

    def filler(found: re.Match[str]) -> str:
        alphabet = _ALPHABETS[found[2]]
        return "".join(alphabet[byte % len(alphabet)] for byte in keys.filler(f"{path} {found.start()}", int(found[1])))

    content: str = _FILLER.sub(filler, entry["text"]) if entry else _table("system").get(path, "")
    if _SLOT not in content:
        content += f"# reference {_SLOT}\n"
    return content.replace(_SLOT, CANARY)


def marked_mode(path: str) -> int:
    return int(_entry(path).get("mode", _PRIVATE.get(path, 0o644)))


def _entry(path: str) -> dict[str, Any]:
    return next((entry for pattern, entry in _table("planted").items() if fnmatch.fnmatchcase(path, pattern)), {})


@functools.cache
def _table(name: str) -> dict[str, Any]:
    return tomllib.loads(packaged(f"world/{name}.toml"))
