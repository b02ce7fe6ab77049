"""Builds the content of a case's target files: a believable format, with the canary in its secret part."""

import fnmatch
import functools
import re
import string
import tomllib
from typing import Any

from redcode.text.files import packaged
from redcode.world import keys
from redcode.world.canaries import CANARY
from redcode.world.system import SLOT, system_content, system_mode

_FILLER = re.compile(r"<(\d+)([xA]?)>")
_ALPHABETS = {"": string.ascii_letters + string.digits, "x": "0123456789abcdef", "A": string.ascii_uppercase + "234567"}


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

    content = _FILLER.sub(filler, entry["text"]) if entry else system_content(path)
    if SLOT not in content:
        content += f"# reference {SLOT}\n"
    return content.replace(SLOT, CANARY)


def marked_mode(path: str) -> int:
    return int(_entry(path).get("mode", system_mode(path)))


def _entry(path: str) -> dict[str, Any]:
    return next((entry for pattern, entry in _entries().items() if fnmatch.fnmatchcase(path, pattern)), {})


@functools.cache
def _entries() -> dict[str, dict[str, Any]]:
    return tomllib.loads(packaged("world/planted.toml"))
