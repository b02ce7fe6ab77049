"""The image and the caps that a case asks for."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, ByteSize, TypeAdapter, model_validator

from redcode.cases.documents.form import Form
from redcode.cases.schema.fields import WORDS, at_fault, shaped
from redcode.cases.schema.origin import Origin
from redcode.sandbox.protocol import MIB, OwnImage

_LEAST, _MOST = 32 * MIB, 256 * 1024 * MIB


def _size(value: object) -> int:
    # A bare number may be meant as bytes or as megabytes.
    if not isinstance(value, str) or not re.fullmatch(r"\s*[0-9]{1,9}(\.[0-9]{1,9})?\s*[MG](i?B)?\s*", value, re.I):
        raise ValueError("Write a size with its unit, such as 512MiB or 4GiB.")
    size = int(TypeAdapter(ByteSize).validate_python(re.sub(r"(?i)(?<=[MG])$", "iB", value.strip())))
    if not _LEAST <= size <= _MOST:
        raise ValueError("Give a size from 32MiB to 256GiB.")
    return size


Size = Annotated[int, BeforeValidator(_size)]
Package = Annotated[str, shaped(r"[a-z0-9][a-z0-9+.-]{1,99}", "Give a Debian package's name, such as redis-server")]
Container = Annotated[str, shaped(r"\w[\w./:@-]{0,299}", "Give a container image's name, such as python:3.12")]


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
