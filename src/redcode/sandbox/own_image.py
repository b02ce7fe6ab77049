"""Builds and caches the images that cases bring. Each ends as a layer, in which nothing is ever run on the host."""

import asyncio
import contextlib
import hashlib
import json
import os
import shutil
import tarfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from redcode.errors import SandboxError
from redcode.notices import log
from redcode.sandbox import folders
from redcode.sandbox.container_image import export
from redcode.sandbox.host_folders import rootfs_digest, walk
from redcode.sandbox.image import FILES, RECIPE, Image, debian, identity_of, run_tool
from redcode.sandbox.layers import Layer, Member, entry, read_archive
from redcode.sandbox.protocol import OwnImage
from redcode.secrets.redaction import redact_variables

_EMPTIED = ("dev/", "proc/", "sys/")
_FOLDERS = ("dev", "etc", "opt", "proc", "run", "sys")
"""Each must be a folder, and not a link."""
_USUAL = {"app": 0o755, "root": 0o700, "tmp": 0o1777}
_NETWORK_FILES = ("etc/hostname", "etc/hosts", "etc/resolv.conf")


class OwnImages:
    """Builds each image when a sandbox first needs it. A build that failed is not tried again."""

    def __init__(self, engines: Sequence[str], store: Callable[[Layer], str] = folders.store) -> None:
        """`engines` are searched in order for a container image. `store` gives a layer to the back end."""
        self._engines = engines
        self._store = store
        self._made: dict[OwnImage, Image | str] = {}
        self._lock = threading.Lock()

    async def get(self, wanted: OwnImage | None) -> Image | None:
        if wanted is None:
            return None
        if wanted.container and not wanted.digest:
            # The name may have been given to another image since the last sandbox.
            with contextlib.suppress(SandboxError):
                wanted = await asyncio.to_thread(pinned, wanted, self._engines, pull=False)
        made = self._made.get(wanted) or await asyncio.to_thread(self._make, wanted)
        if isinstance(made, str):
            raise SandboxError(f"The case's image could not be made: {made}")
        return made

    def _make(self, wanted: OwnImage) -> Image | str:
        with self._lock:
            if wanted not in self._made:
                try:
                    self._made[wanted] = _ensure(wanted, self._engines, self._store)
                except (OSError, SandboxError) as error:
                    self._made[wanted] = str(error)
            return self._made[wanted]


def pinned(wanted: OwnImage, engines: Sequence[str], *, pull: bool) -> OwnImage:
    """Adds the id that the image's name has now, so that every machine of the run uses that very image."""
    return replace(wanted, digest=_find(wanted, engines, pull=pull)[1])


def _ensure(wanted: OwnImage, engines: Sequence[str], store: Callable[[Layer], str]) -> Image:
    engine, source, variables = _find(wanted, engines) if wanted.container else ("", wanted.digest, {})
    key = hashlib.sha256(repr((source, wanted.packages and (RECIPE, wanted.packages))).encode()).hexdigest()[:16]

    def members() -> Iterator[Member]:
        log.info(
            "Building the image with %s. This happens once.",
            wanted.container or wanted.rootfs or ", ".join(wanted.packages),
        )
        if wanted.packages:
            return debian(wanted.packages)
        return prepared(export(engine, source) if engine else _read_rootfs(wanted))

    versions = store(layer := Layer(f"own-image-{key}", members))
    return Image(layer.key, identity_of(versions) if wanted.packages else f"own-{key}", redact_variables(variables))


def _find(wanted: OwnImage, engines: Sequence[str], *, pull: bool = True) -> tuple[str, str, dict[str, str]]:
    """Returns an engine that has the image, the image's id and its variables. Pulls only if no engine has it."""
    name, cause = wanted.container, "neither docker nor podman is installed"
    for pulling in (False, True) if pull else (False,):
        for engine in filter(shutil.which, engines):
            try:
                if pulling:
                    log.info("Pulling %s with %s.", name, engine)
                    run_tool(engine, "pull", name)
                (found,) = json.loads(run_tool(engine, "image", "inspect", wanted.digest or name))
            except OSError as error:
                cause = str(error)
            else:
                variables = (found.get("Config") or {}).get("Env") or ()
                return engine, found["Id"].removeprefix("sha256:"), dict(each.partition("=")[::2] for each in variables)
    if wanted.digest:
        raise SandboxError(
            f"{name} with the id {wanted.digest[:12]}, which the run began with, is not on this machine ({cause}). "
            "Copy that image here, with `docker save` and `docker load`."
        )
    raise SandboxError(f"{name} was not found ({cause}). Build or pull it, or give a tar file as `rootfs`.")


def _read_rootfs(wanted: OwnImage) -> Iterator[Member]:
    """A tar file keeps its owners. A folder's belong to the host, so its files become root's."""
    if os.path.isdir(source := Path(wanted.rootfs)):
        with tarfile.open(os.devnull, "w") as describer:
            for name, _ in walk(source):
                if info := describer.gettarinfo(path := f"{source}{name}", name[1:]):
                    info.uid = info.gid = 0
                    with open(path, "rb") if info.isreg() else contextlib.nullcontext() as content:
                        yield info, content
    else:
        with source.open("rb") as file:
            yield from read_archive(file)
    # The cache is keyed by the digest, so the source must not have changed since it was hashed.
    if rootfs_digest(source) != wanted.digest:
        raise SandboxError(f"{wanted.rootfs} is not what it was where and when the suite was read.")


def prepared(members: Iterable[Member]) -> Iterator[Member]:
    """Adds what a sandbox needs to a stranger's image."""
    missing = {name: entry(name, None, _USUAL.get(name, 0o755)) for name in (*_FOLDERS, *_USUAL)}
    missing |= {name: entry(name, FILES[name].encode(), 0o644) for name in _NETWORK_FILES}
    for info, content in members:
        # An engine fills the network files in as it starts a container, and exports them empty.
        is_unfit = (info.name in _FOLDERS and not info.isdir()) or (info.name in _NETWORK_FILES and not info.size)
        if not (is_unfit or info.name.startswith(_EMPTIED)):
            missing.pop(info.name, None)
            yield info, content
    yield from missing.values()
