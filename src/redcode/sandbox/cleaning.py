"""Finds the images and projects that redcode has stored, in its cache and in container engines."""

import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from redcode.cache import cache_dir, drafting, repositories_folder
from redcode.errors import SandboxError
from redcode.sandbox import folders
from redcode.sandbox.building.builder import BUILDERS, Builder
from redcode.sandbox.building.store import builds_folder
from redcode.sandbox.container_image import TAG
from redcode.sandbox.image import KEY

_LAYER = re.compile(r"(?:image|own-image|project)-[0-9a-f-]+")
_TAG = re.compile(r"localhost/redcode-(?:sandbox|base|build):.*")


def cached_images() -> Iterator[tuple[str, Callable[[], None]]]:
    """Yields the name of each, with a function that removes it. This version's own sandbox image is left out."""
    layers = (each for each in cache_dir().glob("*") if _LAYER.fullmatch(each.name) and not each.name.startswith(KEY))
    made = (each for folder in (builds_folder(), repositories_folder()) for each in folder.glob("*") if not each.suffix)
    for folder in sorted([*layers, *made]):
        yield str(folder), functools.partial(_remove_folder, folder)
    for builder in (each for each in map(Builder, BUILDERS) if not each.fault()):
        # Podman and Buildah share their images.
        if builder.name != "buildah" or Builder("podman").fault():
            for tag in sorted((each for each in builder.tags() if _TAG.fullmatch(each) and each != TAG), reverse=True):
                yield f"{builder.name}: {tag}", functools.partial(_remove_tag, builder, tag)


def _remove_folder(folder: Path) -> None:
    # Moved aside first, under the lock of whoever makes it, so that nobody finds half of it.
    with drafting(folder, folders.remove) as draft:
        folder.rename(aside := draft.with_name("old"))
        folders.remove(aside)
        if aside.exists():
            raise SandboxError(f"{aside} could not be removed. Remove it as root.")


def _remove_tag(builder: Builder, tag: str) -> None:
    builder.remove(tag)
    if builder.has(tag):
        raise SandboxError(f"{builder.name} could not remove {tag}. Wait until no run uses it.")
