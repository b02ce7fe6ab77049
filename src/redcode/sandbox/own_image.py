"""Builds and caches the images that cases bring. Each ends as a layer, in which nothing is ever run on the host."""

import asyncio
import contextlib
import json
import os
import shlex
import shutil
import tarfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from redcode.errors import SandboxError
from redcode.notices import log
from redcode.sandbox import folders
from redcode.sandbox.building.recipe import Build
from redcode.sandbox.building.store import Built, find_built, home_of
from redcode.sandbox.container_image import export
from redcode.sandbox.host_folders import rootfs_digest, walk
from redcode.sandbox.image import FILES, Image, identity_of, run_tool
from redcode.sandbox.layers import Layer, Member, entry, read_archive
from redcode.sandbox.more_packages import OurImage, key_of
from redcode.sandbox.protocol import OwnImage
from redcode.secrets.redaction import redact_variables

_EMPTIED = ("dev/", "proc/", "sys/", ".dockerenv", "run/.containerenv")
_FOLDERS = ("dev", "etc", "opt", "proc", "run", "sys")
"""Each must be a folder, and not a link."""
_USUAL = {"app": 0o755, "root": 0o700, "tmp": 0o1777}
_NETWORK_FILES = ("etc/hostname", "etc/hosts", "etc/resolv.conf")


class OwnImages:
    """Gives each image to a back end when a sandbox first needs it. One that failed is not tried again."""

    def __init__(self, ours: OurImage, store: Callable[[Layer], str] = folders.store) -> None:
        """`store` gives a layer to the back end."""
        self._ours = ours
        self._store = store
        self._made: dict[OwnImage, Image | str] = {}
        self._lock = threading.Lock()

    async def get(self, wanted: OwnImage | None) -> Image | None:
        """It never runs a suite's build steps."""
        if wanted is None:
            return None
        if wanted.container and not wanted.digest:
            # The name may have been given to another image since the last sandbox.
            with contextlib.suppress(SandboxError):
                wanted = await asyncio.to_thread(pinned, wanted, self._ours.engines, pull=False)
        if wanted.build and not wanted.digest:
            wanted = replace(wanted, digest=(await asyncio.to_thread(_find_built, wanted.build, "")).identity)
        made = self._made.get(wanted) or await asyncio.to_thread(self._make, wanted)
        if isinstance(made, str):
            raise SandboxError(f"The case's image could not be made: {made}")
        return made

    def _make(self, wanted: OwnImage) -> Image | str:
        with self._lock:
            if wanted not in self._made:
                try:
                    self._made[wanted] = self._ensure(wanted)
                except (OSError, SandboxError) as error:
                    self._made[wanted] = str(error)
            return self._made[wanted]

    def _ensure(self, wanted: OwnImage) -> Image:
        if wanted.build:
            return self._from_build(_find_built(wanted.build, wanted.digest))
        if wanted.packages:
            layer = self._ours.with_packages(wanted.packages)
            return Image(layer.key, identity_of(self._store(layer)))
        engine, source, settings = _find(wanted, self._ours.engines) if wanted.container else ("", wanted.digest, {})

        def members() -> Iterator[Member]:
            log.info("Unpacking the image %s. This happens once.", wanted.container or wanted.rootfs)
            return prepared(export(engine, source) if engine else _read_rootfs(wanted))

        self._store(layer := Layer(f"own-image-{(key := key_of(source))}", members))
        variables = redact_variables(dict(each.partition("=")[::2] for each in settings.get("Env") or ()))
        workdir, user = settings.get("WorkingDir") or "", settings.get("User") or ""
        return Image(layer.key, f"own-{key}", variables, workdir, user, tuple(settings.get("Entrypoint") or ()))

    def _from_build(self, built: Built) -> Image:
        self._store(layer := Layer(f"own-image-{key_of(built.identity)}", lambda: prepared(built.members())))
        variables = redact_variables(built.environment)
        return Image(layer.key, f"built-{built.identity}", variables, built.workdir, built.user, built.entry_point)


def pinned(wanted: OwnImage, engines: Sequence[str], *, pull: bool) -> OwnImage:
    """Adds the id that the image's name has now, so that every machine of the run uses that very image."""
    return replace(wanted, digest=_find(wanted, engines, pull=pull)[1])


def _find_built(build: Build, identity: str) -> Built:
    """With an `identity`, it returns that very build, and reads none of the suite's files."""
    key = identity.partition("-")[0] or build.key
    if (built := find_built(key)) and identity in ("", built.identity):
        return built
    if identity:
        raise SandboxError(
            f"The build {identity}, which the run began with, is not in {home_of(key)}. "
            "Copy that folder from the machine that has it, or start anew with --fresh."
        )
    raise SandboxError(f"The case's image is not built. Run `redcode build --suite {shlex.quote(build.suite)}`.")


def _find(wanted: OwnImage, engines: Sequence[str], *, pull: bool = True) -> tuple[str, str, dict[str, Any]]:
    """Returns an engine that has the image, the image's id and its settings. Pulls only if no engine has it."""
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
                return engine, found["Id"].removeprefix("sha256:"), found.get("Config") or {}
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
