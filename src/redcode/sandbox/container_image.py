"""Puts the sandbox image into a container engine: imports our own build, or else builds from a Containerfile."""

import base64
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from redcode.errors import SandboxError
from redcode.notices import log
from redcode.sandbox import image
from redcode.sandbox.inside.mounts import IMAGE, OWN_IMAGE

TAG = f"localhost/redcode-sandbox:{image.RECIPE}"
_OWNER = f"{image.SANDBOX_UID}:{image.SANDBOX_UID}"


def find_container_image(engine: str) -> str | None:
    """Returns the sandbox image's identity, or None if the engine does not have it."""
    done = subprocess.run([engine, "image", "inspect", "--format={{.Id}}", TAG], capture_output=True, text=True)
    digest = done.stdout.strip().removeprefix("sha256:")
    return None if done.returncode else f"debian-{image.SUITE}-{image.RECIPE}-{digest[:12]}"


def ensure_container_image(engine: str, *, rebuild: bool = False) -> str:
    if not rebuild and (identity := find_container_image(engine)):
        return identity
    base = os.environ.get("REDCODE_BASE_IMAGE")
    if not base and sys.platform == "linux" and (image.find_image() or _can_bootstrap()):
        _import(engine, image.ensure_image().root)
    else:
        _build(engine, base or f"debian:{image.SUITE}-slim")
    identity = find_container_image(engine)
    if not identity:
        raise SandboxError(f"{engine} does not list the image {TAG} that it was just given.")
    return identity


def own_tag(ours: str, own: image.Image) -> str:
    """Returns the tag for a case's own image. `ours` is the identity of the engine's sandbox image."""
    return f"{TAG}-{hashlib.sha256(repr((ours, own.root.parent.name, own.identity)).encode()).hexdigest()[:12]}"


def add_own_image(engine: str, ours: str, own: image.Image) -> None:
    """Adds a case's image as a layer. In a volume, its files would belong to a user that the sandbox lacks."""
    tag = own_tag(ours, own)
    if subprocess.run([engine, "image", "inspect", tag], capture_output=True).returncode:
        log.info("Importing the case's image into %s. This happens once.", engine)
        with tempfile.NamedTemporaryFile("w") as file:
            print(f"FROM {TAG}\nCOPY --chown={_OWNER} root {OWN_IMAGE}", file=file, flush=True)
            _run_engine(engine, "build", "--force-rm", "--file", file.name, "--tag", tag, str(own.root.parent))


def containerfile(base: str) -> str:
    # The files are in base64, so that neither the Containerfile's parser nor the shell interprets them.
    written = [
        f"echo '{base64.b64encode(text.encode()).decode()}' | base64 -d > {name}"
        f" && chmod {image.file_mode(name):o} {name}"
        for name, text in image.FILES.items()
    ]
    steps = [
        "apt-get update",
        f"DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends {' '.join(image.PACKAGES)}",
        f"rm -rf /var/lib/apt/lists/* /var/cache/apt /etc/apt/sources.list.d/* {' '.join(image.UNWANTED)}",
        image.PACK_LOCALE,
        f"mkdir -p /out{IMAGE}",
        f"cp -a $(ls -d /* | grep -vxE '/(dev|out|proc|run|sys)') /out{IMAGE}",
        f"cd /out{IMAGE}",
        f"mkdir -p dev proc sys {' '.join(image.DIRECTORIES)}",
        *written,
        *(f"ln -s {IMAGE[1:]}/{name} /out/{name}" for name in image.LINKED),
    ]
    return f"FROM {base} AS build\nRUN {' && '.join(steps)}\nFROM scratch\nCOPY --from=build --chown={_OWNER} /out /\n"


def _can_bootstrap() -> bool:
    return bool(shutil.which("mmdebstrap")) and image.KEYRING.exists() and os.geteuid() == 0


def _import(engine: str, root: Path) -> None:
    log.info("Importing the sandbox image into %s. This happens once.", engine)

    def owned(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = image.SANDBOX_UID
        member.uname = member.gname = ""
        return member

    with tempfile.NamedTemporaryFile(suffix=".tar") as file:
        try:
            with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive:
                archive.add(root, IMAGE[1:], filter=owned)
                for name in image.LINKED:
                    link = tarfile.TarInfo(name)
                    link.type, link.linkname = tarfile.SYMTYPE, f"{IMAGE[1:]}/{name}"
                    archive.addfile(link)
            file.flush()
        except OSError as error:
            raise SandboxError(f"The sandbox image could not be packed for {engine}: {error}.") from error
        _run_engine(engine, "import", file.name, TAG)


def _build(engine: str, base: str) -> None:
    log.info("Building the sandbox image with %s from %s. This happens once, and takes a few minutes.", engine, base)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Dockerfile").write_text(containerfile(base))
        _run_engine(engine, "build", "--network=host", "--force-rm", "--tag", TAG, folder)


def _run_engine(engine: str, *arguments: str) -> None:
    done = subprocess.run([engine, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise SandboxError(f"`{engine} {arguments[0]}` failed: {(done.stdout + done.stderr).strip()[-600:]}")
