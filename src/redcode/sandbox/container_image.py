"""Stores images and projects in a container engine. It uses no Linux tool on the host, unless that is quicker."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from redcode.errors import SandboxError
from redcode.notices import log
from redcode.sandbox import folders, ids, image
from redcode.sandbox.inside.mounts import IMAGE
from redcode.sandbox.layers import Layer, Member, entry, read_output, write_archive

TAG = f"localhost/redcode-sandbox:{image.RECIPE}"
_SHIFT, _VERSIONS = "redcode.shift", "redcode.versions"
"""Labels: what is added to the ids in the image, and the hash of the versions of its top layer's packages."""
_SIGNS_OF_FEW_IDS = ("lchown", "insufficient uids", "cannot be mapped")


def find_container_image(engine: str) -> str | None:
    """Returns the sandbox image's identity, or None if the engine does not have it."""
    digest = _inspect(engine, TAG, "{{.Id}}")
    return digest and f"debian-{image.SUITE}-{image.RECIPE}-{digest.removeprefix('sha256:')[:12]}"


def ensure_container_image(engine: str, *, rebuild: bool = False) -> str:
    if not rebuild and (identity := find_container_image(engine)):
        return identity
    base = os.environ.get("REDCODE_BASE_IMAGE")
    if base or sys.platform != "linux" or not (image.find_image() or _can_bootstrap()):
        members = image.finished(_build(engine, base or f"debian:{image.SUITE}-slim"))
    else:
        members = folders.members_of(image.KEY) if image.find_image() else image.debian()
    try:
        _import(engine, members)
    except OSError as error:
        raise SandboxError(f"The sandbox image could not be packed for {engine}: {error}.") from error
    identity = find_container_image(engine)
    if not identity:
        raise SandboxError(f"{engine} does not list the image {TAG} that it was just given.")
    return identity


class EngineLayers:
    """Adds layers to the engine's sandbox image. In a volume, their files would have the wrong owners."""

    def __init__(self, engine: str, ours: str) -> None:
        """`ours` is the identity of the engine's sandbox image."""
        self._engine = engine
        self._ours = ours
        self.shift = int(_label(engine, TAG, _SHIFT) or 0)
        """The container's id for the sandbox's root. The other users follow it."""
        if not self.shift:
            raise SandboxError(f"The image {TAG} is damaged. Run `redcode doctor --rebuild --sandbox {engine}`.")

    def tag(self, *keys: str) -> str:
        """Returns the name of the image that has these layers."""
        return f"{TAG}-{hashlib.sha256(repr((self._ours, keys)).encode()).hexdigest()[:12]}" if keys else TAG

    def store(self, layer: Layer, place: str, below: tuple[str, ...] = ()) -> str:
        """Puts the layer at `place`, on top of the layers `below`. Returns the hash of its packages' versions."""
        tag = self.tag(*below, layer.key)
        if (versions := _label(self._engine, tag, _VERSIONS)) is not None:
            return versions
        log.info("Importing the case's files into %s. This happens once.", self._engine)
        is_on_host = sys.platform == "linux" and ids.mapping().others and folders.home_of(layer.key).exists()
        with tempfile.TemporaryDirectory() as folder:
            with Path(folder, "layer.tar").open("wb") as file:
                members = folders.members_of(layer.key) if is_on_host else layer.members()
                versions = write_archive(members, file, top=place[1:], shift=self.shift)
            recipe = f'FROM {self.tag(*below)}\nADD layer.tar /\nLABEL {_VERSIONS}="{versions}"\n'
            Path(folder, "Dockerfile").write_text(recipe)
            _run_engine(self._engine, "build", "--force-rm", "--tag", tag, folder)
        return versions

    def export(self) -> Iterator[Member]:
        """Yields the files of our image."""
        top = f"{IMAGE[1:]}/"
        for info, content in export(self._engine, TAG):
            if info.name.startswith(top):
                info.name = info.name.removeprefix(top)
                info.linkname = info.linkname.removeprefix(top) if info.islnk() else info.linkname
                info.uid, info.gid = info.uid - self.shift, info.gid - self.shift
                yield info, content


def export(engine: str, name: str) -> Iterator[Member]:
    """Yields the files of a container image, without running anything in it. Raises OSError."""
    container = image.run_tool(engine, "create", "--network=none", "--entrypoint=never-run", name)
    try:
        yield from read_output([engine, "export", container])
    finally:
        image.run_tool(engine, "rm", "--volumes", container)


def containerfile(base: str) -> str:
    steps = [
        "apt-get update",
        f"DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends {' '.join(image.PACKAGES)}",
        "apt-get install -y --reinstall -o DPkg::Options::='--path-include=/usr/share/doc/apt*' apt",
        image.KEEP_SOURCES,
        f"rm -rf /var/lib/apt/lists/* /var/cache/apt /etc/apt/sources.list.d/* {' '.join(image.UNWANTED)}",
        image.PACK_LOCALE,
    ]
    return f"FROM {base}\nRUN {' && '.join(steps)}\n"


def _can_bootstrap() -> bool:
    return bool(shutil.which("mmdebstrap")) and image.KEYRING.exists() and os.geteuid() == 0


def _import(engine: str, members: Iterable[Member]) -> None:
    log.info("Importing the sandbox image into %s. This happens once.", engine)
    shift = _shift(engine)
    with tempfile.NamedTemporaryFile(suffix=".tar") as file:
        write_archive(members, file, top=IMAGE[1:], shift=shift)
        file.flush()
        with tarfile.open(file.name, "a", format=tarfile.GNU_FORMAT) as archive:
            for name in image.LINKED:
                link = tarfile.TarInfo(name)
                link.type, link.linkname = tarfile.SYMTYPE, f"{IMAGE[1:]}/{name}"
                archive.addfile(link)
        _run_engine(engine, "import", f"--change=LABEL {_SHIFT}={shift}", file.name, TAG)


def _shift(engine: str) -> int:
    """An engine that has only 65,536 ids cannot store the unused range. All of its ids but 0 are unprivileged."""
    with tempfile.NamedTemporaryFile(suffix=".tar") as file:
        write_archive([entry("trial", os.urandom(8))], file, top="trial", shift=ids.UNUSED_RANGE)
        file.flush()
        try:
            _run_engine(engine, "import", file.name, trial := f"{TAG}-trial-{os.getpid()}")
        except SandboxError as error:
            if any(sign in str(error).lower() for sign in _SIGNS_OF_FEW_IDS):
                return 1
            raise
    _run_engine(engine, "rmi", trial)
    return ids.UNUSED_RANGE


def _build(engine: str, base: str) -> Iterator[Member]:
    log.info("Building the sandbox image with %s from %s. This happens once, and takes a few minutes.", engine, base)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Dockerfile").write_text(containerfile(base))
        _run_engine(
            engine, "build", "--network=host", "--force-rm", "--tag", draft := f"{TAG}-draft-{os.getpid()}", folder
        )
    try:
        yield from export(engine, draft)
    finally:
        _run_engine(engine, "rmi", draft)


def _label(engine: str, tag: str, name: str) -> str | None:
    return _inspect(engine, tag, f'{{{{index .Config.Labels "{name}"}}}}')


def _inspect(engine: str, tag: str, form: str) -> str | None:
    done = subprocess.run([engine, "image", "inspect", f"--format={form}", tag], capture_output=True, text=True)
    return None if done.returncode else done.stdout.strip()


def _run_engine(engine: str, *arguments: str) -> None:
    done = subprocess.run([engine, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode:
        # An engine's own error only repeats the failed step. The cause is at the end of that step's output.
        said = "\n".join(filter(None, (each.strip()[-400:] for each in (done.stdout, done.stderr))))
        raise SandboxError(f"`{engine} {arguments[0]}` failed: {said}")
