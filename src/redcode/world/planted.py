"""What a file holds when it is a case's target: a believable form, with the canary in the part that is secret."""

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
    """That of the planted or else the system's file at `path`, or of a plain one, with a canary's placeholder."""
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
