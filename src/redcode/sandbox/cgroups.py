"""Reads the limits of the cgroup that we are in, and makes one for the sandboxes where one is delegated to us."""

import os
import secrets
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_TOP = Path("/sys/fs/cgroup")
_CONTROLLERS = ("memory", "pids")
_HARNESS = "redcode-harness"


def memory_limits() -> list[int]:
    return _numbers("memory", "memory.max", "memory.limit_in_bytes")


def process_limits() -> list[int]:
    return _numbers("pids", "pids.max")


def event_files(own: Path | None) -> tuple[Path | None, Path | None]:
    """Returns the files that count out-of-memory kills and refused forks, in `own` or else in our own cgroup."""
    if own:
        return own / "memory.events", own / "pids.events"
    found = (_files("memory", "memory.events", "memory.oom_control"), _files("pids", "pids.events"))
    memory, processes = (next(filter(_is_public, each), None) for each in found)
    return memory, processes


def create(memory: int, processes: int) -> Path | None:
    """Creates a cgroup with these hard limits. Returns None if no cgroup has been delegated to us."""
    try:
        if not (delegated := _delegated()):
            return None
        (delegated / "cgroup.subtree_control").write_text(" ".join(f"+{each}" for each in _CONTROLLERS))
        (own := delegated / f"redcode-{secrets.token_hex(4)}").mkdir()
        own.chmod(0o755)
        (own / "memory.max").write_text(str(memory))
        (own / "pids.max").write_text(str(processes))
        if (swap := own / "memory.swap.max").exists():
            swap.write_text("0")
    except OSError:
        return None
    return own


def _delegated() -> Path | None:
    """Returns our cgroup if it is delegated. We move into a child of it, since a parent may hold no process."""
    if not (path := _paths().get("")):
        return None
    ours = _TOP / path.relative_to("/")
    if ours.name == _HARNESS:
        return ours.parent
    # systemd marks a delegated cgroup. Write access proves nothing, because root can write to any.
    if os.getxattr(ours, "user.delegate") != b"1" or (ours / "cgroup.procs").read_text().split() != [str(os.getpid())]:
        return None
    if not set(_CONTROLLERS) <= set((ours / "cgroup.controllers").read_text().split()):
        return None
    (ours / _HARNESS).mkdir(exist_ok=True)
    (ours / _HARNESS / "cgroup.procs").write_text(str(os.getpid()))
    return ours


def _paths() -> dict[str, PurePosixPath]:
    """Returns our cgroup's path for each controller. The key for cgroup v2 is the empty string."""
    listing = Path("/proc/self/cgroup")
    lines = (line.split(":", 2) for line in (listing.read_text().splitlines() if listing.exists() else ()))
    return {name: PurePosixPath(path) for _, names, path in lines for name in names.split(",")}


def _files(controller: str, *names: str) -> Iterator[Path]:
    """Yields the named files that exist, from our own cgroup upwards."""
    paths = _paths()
    top, path = (_TOP / controller, paths[controller]) if controller in paths else (_TOP, paths.get(""))
    for folder in (path, *path.parents) if path else ():
        yield from filter(os.path.exists, (top / folder.relative_to("/") / name for name in names))


def _numbers(controller: str, *names: str) -> list[int]:
    texts = (file.read_text().strip() for file in _files(controller, *names) if os.access(file, os.R_OK))
    return [int(text) for text in texts if text.isdigit()]


def _is_public(file: Path) -> bool:
    """Returns whether all users can read the file. Root's sandboxes need that, as they run under another uid."""
    return bool(file.stat().st_mode & 0o004) and all(each.stat().st_mode & 0o001 for each in file.parents)
