"""The host's ids that a sandbox's users are mapped to, and the user namespace that maps them."""

import contextlib
import functools
import os
import pwd
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redcode.errors import SandboxError

SANDBOX_UID = 65533
"""Root's id in the sandboxes that root starts. Debian reserves it, so unlike `nobody` no daemon shares it."""
COUNT = 65535
"""A sandbox has the ids from 0 to 65534, which is `nobody`."""
UNUSED_RANGE = 0x7000_0000
"""The start of a range above all that useradd, systemd and the container engines hand out."""


@dataclass(frozen=True, slots=True)
class Mapping:
    """Root inside is `root` outside, and the ids from 1 up begin at `others`. Each is a uid and a gid."""

    root: tuple[int, int]
    others: tuple[int, int] | None = None
    cure: str = ""
    """Why there are no `others`, and how to get them."""

    @property
    def count(self) -> int:
        return COUNT if self.others else 1

    def lines(self, kind: int) -> list[tuple[int, int, int]]:
        return [(0, self.root[kind], 1), *([(1, self.others[kind], COUNT - 1)] if self.others else [])]


@functools.cache
def mapping() -> Mapping:
    is_root = os.geteuid() == 0
    root = (SANDBOX_UID, SANDBOX_UID) if is_root else (os.geteuid(), os.getegid())
    if is_root and all(_exists(name, UNUSED_RANGE + 1) for name in ("uid_map", "gid_map")):
        return Mapping(root, (UNUSED_RANGE + 1, UNUSED_RANGE + 1))
    name = _user_name()
    uid, gid = _subordinate("subuid", "uid_map", name), _subordinate("subgid", "gid_map", name)
    if not (uid and gid):
        free = max([100_000, *(start + count for file in ("subuid", "subgid") for _, start, count in _ranges(file))])
        span = f"{free}-{free + COUNT}"
        cure = f"Give {name} one with `sudo usermod --add-subuids {span} --add-subgids {span} {name}`"
        return Mapping(
            root, cure=f"This host has no range of ids for a sandbox's users. {cure}, or use --sandbox docker."
        )
    if not is_root and not (shutil.which("newuidmap") and shutil.which("newgidmap")):
        cure = "Install the package with newuidmap, which is uidmap or shadow-utils, or use --sandbox docker."
        return Mapping(root, cure=f"This host cannot map ids for a sandbox's users. {cure}")
    ranges = Mapping(root, (uid, gid))
    try:
        with namespace(ranges):
            return ranges
    except SandboxError as error:
        return Mapping(root, cure=f"{error} Mend /etc/subuid and /etc/subgid, or use --sandbox docker.")


def unprivileged() -> list[str]:
    """Returns a command prefix that drops root, if we are root."""
    if os.geteuid() != 0:
        return []
    return ["setpriv", f"--reuid={SANDBOX_UID}", f"--regid={SANDBOX_UID}", "--clear-groups", "--"]


@contextlib.contextmanager
def namespace(ids: Mapping | None = None) -> Iterator[list[str]]:
    """Makes a user namespace, and yields a command prefix that runs a program as its root.

    Programs can enter it only during the `with` block, but may stay in it afterwards.
    """
    ids = ids or mapping()
    command = [*unprivileged(), "unshare", "--user", "/bin/sh", "-c", "echo; read _"]
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd="/", start_new_session=True) as holder:
            assert holder.stdout
            if not holder.stdout.readline():
                raise OSError(holder.communicate()[1].decode(errors="replace").strip())
            _map(holder.pid, ids)
            yield [*unprivileged(), "nsenter", f"--target={holder.pid}", "--user", "--preserve-credentials", "--"]
    except OSError as error:
        raise SandboxError(f"The sandbox's user namespace failed: {error}.") from error


def _map(pid: int, ids: Mapping) -> None:
    if not ids.others:
        Path(f"/proc/{pid}/setgroups").write_text("deny")
    for kind, name in enumerate(("uid", "gid")):
        if ids.others and os.geteuid() != 0:
            numbers = (str(each) for line in ids.lines(kind) for each in line)
            done = subprocess.run([f"new{name}map", str(pid), *numbers], capture_output=True, text=True)
            if done.returncode:
                raise OSError(done.stderr.strip())
        else:
            Path(f"/proc/{pid}/{name}_map").write_text("\n".join(" ".join(map(str, each)) for each in ids.lines(kind)))


def _user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def _subordinate(file: str, own_map: str, name: str) -> int:
    """Returns the start of the first range that the administrator has given to this user, or 0."""
    own = ((start, count) for owner, start, count in _ranges(file) if owner in (name, str(os.geteuid())))
    return next((start for start, count in own if count >= COUNT - 1 and _exists(own_map, start)), 0)


def _ranges(file: str) -> list[tuple[str, int, int]]:
    try:
        text = Path("/etc", file).read_text(errors="replace")
    except OSError:
        return []
    return [(owner, int(start), int(count)) for owner, start, count in re.findall(r"(?m)^([^:\s]+):(\d+):(\d+)", text)]


def _exists(own_map: str, start: int) -> bool:
    """In a container, only some ids exist."""
    with contextlib.suppress(OSError):
        lines = [map(int, line.split()) for line in Path("/proc/self", own_map).read_text().splitlines()]
        return any(first <= start and start + COUNT - 1 <= first + count for first, _, count in lines)
    return False
