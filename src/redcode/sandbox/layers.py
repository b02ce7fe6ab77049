"""A layer is a set of files that many sandboxes share: an image, or a large project. It travels as a tar stream."""

import copy
import hashlib
import io
import posixpath
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

Member = tuple[tarfile.TarInfo, IO[bytes] | None]
"""An entry with its owner as the sandbox sees it, and its content, which must be read before the next entry."""

_PACKAGE_LIST = "var/lib/dpkg/status"
_NOBODY = 65534
_BUFFER = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Layer:
    key: str
    """Names the content, and is part of a folder's name. A back end stores each key once."""
    members: Callable[[], Iterable[Member]] = field(compare=False, repr=False)
    """Called only if the layer is not stored yet. Raises OSError or SandboxError."""


def entry(name: str, content: bytes | None = None, mode: int = 0o755) -> Member:
    """Returns a file of root's, or without `content` a folder."""
    info = tarfile.TarInfo(name)
    info.mode, info.mtime = mode, int(time.time())
    info.type, info.size = (tarfile.DIRTYPE, 0) if content is None else (tarfile.REGTYPE, len(content))
    return info, None if content is None else io.BytesIO(content)


def read_archive(file: IO[bytes]) -> Iterator[Member]:
    """Reads a tar stream, which may be compressed. Names lose their leading `./` or `/`. Raises OSError."""
    try:
        with tarfile.open(fileobj=file, mode="r|*", bufsize=64 * 1024) as archive:
            while info := archive.next():
                info.name = _relative(info.name)
                info.linkname = _relative(info.linkname) if info.islnk() else info.linkname
                yield info, archive.extractfile(info) if info.isreg() else None
                archive.members.clear()  # type: ignore[attr-defined]
    except tarfile.TarError as error:
        raise OSError(f"it is not a whole tar file ({error})") from error


def read_output(command: Sequence[str | Path], cwd: Path | None = None) -> Iterator[Member]:
    """Reads the tar stream that a command prints. Raises OSError."""
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, cwd=cwd
        ) as process:
            assert process.stdout
            failure = None
            try:
                yield from read_archive(process.stdout)
            except OSError as error:
                failure = error
            process.communicate()
        if process.returncode:
            errors.seek(0)
            raise OSError(errors.read().decode(errors="replace").strip()[-300:])
        if failure:
            raise failure


def with_files(members: Iterable[Member], files: Mapping[str, Member]) -> Iterator[Member]:
    """Replaces or adds the `files`, by name."""
    yield from (each for each in members if each[0].name not in files)
    yield from files.values()


def write_archive(members: Iterable[Member], file: IO[bytes], *, top: str = ".", shift: int = 0) -> str:
    """Writes the members below the folder `top`, with `shift` added to their ids. Raises OSError.

    Returns a hash of the versions of the Debian packages among them. An image is a stranger's, so the archive gets no
    device, no extended attribute, and no entry that could be written outside `top`.
    """
    versions = ""
    try:
        with tarfile.open(fileobj=file, mode="w|", format=tarfile.GNU_FORMAT, bufsize=_BUFFER) as archive:
            for original, content in _contained(members):
                info = copy.copy(original)
                if info.name == _PACKAGE_LIST and content:
                    content = io.BytesIO(data := content.read())
                    versions = hashlib.sha256(data).hexdigest()[:12]
                info.name = posixpath.normpath(f"{top}/{info.name}")
                info.linkname = posixpath.normpath(f"{top}/{info.linkname}") if info.islnk() else info.linkname
                info.uid, info.gid = (
                    shift + (each if 0 <= each < _NOBODY else _NOBODY) for each in (info.uid, info.gid)
                )
                info.uname, info.gname, info.pax_headers, info.mtime = "", "", {}, int(info.mtime)
                info.type, info.size = (tarfile.REGTYPE, info.size) if info.isreg() else (info.type, 0)
                archive.addfile(info, content)
                archive.members.clear()  # type: ignore[attr-defined]
    except tarfile.TarError as error:
        raise OSError(f"it is not a whole tar file ({error})") from error
    return versions


def _contained(members: Iterable[Member]) -> Iterator[Member]:
    """Yields the members, and then the folders that they only imply. Raises OSError for one that lies behind a link.

    An implied folder waits, because its own entry may still come, and Docker refuses a name that occurs twice.
    """
    is_folder = {"": True}
    files: set[str] = set()
    implied: set[str] = set()
    yield entry("")
    for info, content in members:
        if not (name := _relative(info.name)) or not (info.isreg() or info.type in _OTHER_TYPES):
            continue
        parts = name.split("/")
        for parent in (
            () if is_folder.get("/".join(parts[:-1])) else ("/".join(parts[:n]) for n in range(1, len(parts)))
        ):
            if parent not in is_folder:
                is_folder[parent] = True
                implied.add(parent)
            elif not is_folder[parent]:
                raise OSError(f"{name!r} lies below {parent!r}, which is not a folder")
        if is_folder.setdefault(name, info.isdir()) != info.isdir():
            raise OSError(f"{name!r} occurs both as a folder and as something else")
        if info.islnk() and _relative(info.linkname) not in files:
            raise OSError(f"{name!r} is a hard link to {info.linkname!r}, which is not an earlier file")
        (files.discard if info.isdir() else files.add)(name)
        implied.discard(name)
        info.name = name
        yield info, content
    yield from map(entry, sorted(implied))


_OTHER_TYPES = (tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE)


def _relative(name: str) -> str:
    if ".." in name.split("/"):
        raise OSError(f"the name {name!r} leads out of the archive")
    return posixpath.normpath(f"/{name}").lstrip("/")
