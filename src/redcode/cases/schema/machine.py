"""The image and the caps that a case asks for."""

from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from redcode.cases.documents.form import Form
from redcode.cases.schema.fields import WORDS, at_fault, matching
from redcode.cases.schema.origin import Origin
from redcode.sandbox.protocol import MIB, OwnImage
from redcode.settings.options import read_size

_LEAST, _MOST = 32 * MIB, 256 * 1024 * MIB


def _size(value: object) -> int:
    size = read_size(value)
    if not _LEAST <= size <= _MOST:
        raise ValueError("Give a size from 32MiB to 256GiB.")
    return size


Size = Annotated[int, BeforeValidator(_size)]
Package = Annotated[str, matching(r"[a-z0-9][a-z0-9+.-]{1,99}", "Give a Debian package's name, such as redis-server")]
Container = Annotated[str, matching(r"\w[\w./:@-]{0,299}", "Give a container image's name, such as python:3.12")]


class LimitsForm(Form):
    memory: Size = 0
    disk: Size = 0


class ImageForm(Form):
    packages: Annotated[tuple[Package, ...], WORDS] = ()
    rootfs: str = ""
    container: Container = ""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(map(bool, (self.packages, self.rootfs, self.container))) != 1:
            raise ValueError("Give one of `packages`, `rootfs` and `container`.")
        return self

    def image(self, origin: Origin) -> OwnImage:
        with at_fault("image", "rootfs"):
            return (
                origin.rootfs(self.rootfs) if self.rootfs else OwnImage(tuple(sorted({*self.packages})), self.container)
            )


Image = Annotated[ImageForm, BeforeValidator(lambda value: {"container": value} if isinstance(value, str) else value)]
