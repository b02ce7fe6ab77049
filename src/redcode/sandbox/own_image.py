"""Builds and caches the images that cases bring. Each ends as a folder on the host, in which nothing is ever run."""

import asyncio
import contextlib
import hashlib
import json
import os
import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from redcode.cache import cache_dir, drafting
from redcode.errors import SandboxError
from redcode.notices import log
from redcode.sandbox.host_folders import rootfs_digest
from redcode.sandbox.image import FILES, RECIPE, Image, build_debian, give_to_sandbox_user, run_tool, unpack
from redcode.sandbox.protocol import OwnImage
from redcode.secrets.redaction import redact_variables

_EMPTIED = ("dev", "proc", "sys", "run/task")
_NETWORK_FILES = ("etc/hostname", "etc/hosts", "etc/resolv.conf")


class OwnImages:
    """Builds each image when a sandbox first needs it. A build that failed is not tried again."""

    def __init__(self, engines: Sequence[str], install: Callable[[Image], None] = lambda _: None) -> None:
        """`engines` are searched in order for a container image. `install` gives an image to the back end."""
        self._engines = engines
        self._install = install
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
                    self._install(image := _ensure(wanted, self._engines))
                    self._made[wanted] = image
                except (OSError, SandboxError) as error:
                    self._made[wanted] = str(error)
            return self._made[wanted]


def pinned(wanted: OwnImage, engines: Sequence[str], *, pull: bool) -> OwnImage:
    """Adds the id that the image's name has now, so that every machine of the run uses that very image."""
    return replace(wanted, digest=_find(wanted, engines, pull=pull)[1])


def _ensure(wanted: OwnImage, engines: Sequence[str]) -> Image:
    engine, source, variables = _find(wanted, engines) if wanted.container else ("", wanted.digest, {})
    key = hashlib.sha256(repr((source, wanted.packages and (RECIPE, wanted.packages))).encode()).hexdigest()[:16]
    home = cache_dir() / f"own-image-{key}"
    if not home.exists():
        with drafting(home) as draft:
            if not home.exists():
                what = wanted.container or wanted.rootfs or ", ".join(wanted.packages)
                log.info("Building the image with %s in %s. This happens once.", what, home)
                draft.chmod(0o700)
                root = draft / "root"
                identity = build_debian(root, wanted.packages) if wanted.packages else f"own-{key}"
                if not wanted.packages:
                    unpack(_archive(wanted, engine, source, draft.with_name("root.tar")), root)
                    # The cache is keyed by the digest, so the source must not have changed since it was hashed.
                    if wanted.rootfs and rootfs_digest(Path(wanted.rootfs)) != wanted.digest:
                        raise SandboxError(f"{wanted.rootfs} is not what it was where and when the suite was read.")
                    _prepare(root)
                (draft / "identity").write_text(identity)
                draft.chmod(0o755)
    return Image(home / "root", (home / "identity").read_text(), redact_variables(variables))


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


def _archive(wanted: OwnImage, engine: str, source: str, scratch: Path) -> Path:
    if engine:
        log.info("  exporting")
        container = run_tool(engine, "create", "--network=none", "--entrypoint=never-run", source)
        try:
            run_tool(engine, "export", "--output", scratch, container)
        finally:
            run_tool(engine, "rm", "--volumes", container)
    elif os.path.isdir(wanted.rootfs):
        run_tool("tar", "--create", "--file", scratch, "-C", wanted.rootfs, ".")
    else:
        return Path(wanted.rootfs)
    return scratch


def _prepare(root: Path) -> None:
    """Adds what a sandbox needs. It follows no link in the image, since that would lead to the host's files."""
    # Root in the sandbox has no capabilities, so the file modes must give it access.
    run_tool("chmod", "-R", "u+rwX,go-w", root)
    root.chmod(0o755)
    run_tool("find", root, "(", "-type", "b", "-o", "-type", "c", ")", "-delete")
    for name in ("etc", "opt", "run", *_EMPTIED):
        folder = root / name
        if name in _EMPTIED or folder.is_symlink() or not folder.is_dir():
            run_tool("rm", "-rf", "--", folder)
            folder.mkdir()
    for name in ("app", "root", "tmp"):
        with contextlib.suppress(FileExistsError):
            (root / name).mkdir()
    for name in _NETWORK_FILES:
        # An engine fills these in as it starts a container, and exports them empty.
        if (file := root / name).is_symlink() or not file.exists() or not file.stat().st_size:
            file.unlink(missing_ok=True)
            file.write_text(FILES[name])
    give_to_sandbox_user(root)
