"""Reads a case's `image`."""

import posixpath
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from redcode.cases.documents.files import host_path
from redcode.cases.documents.form import Fault, Form, at_fault
from redcode.cases.schema.fields import ONE_OR_MORE, WORDS, Script, matching
from redcode.cases.schema.files import FileForm
from redcode.cases.schema.origin import Origin
from redcode.errors import InputError
from redcode.sandbox.building import dockerfile
from redcode.sandbox.building.inputs import Input, Inputs, literal, matcher, read_rules
from redcode.sandbox.building.recipe import Build
from redcode.sandbox.host_folders import LITTER
from redcode.sandbox.protocol import MIB, OwnImage
from redcode.settings.private_files import refuse_secrets
from redcode.text.files import read_text
from redcode.text.printable import brief
from redcode.world.canaries import PLACEHOLDER

MOST_RULES = 1000
_WITHOUT_LITTER = tuple(f"**/{name}" for name in LITTER)

Package = Annotated[str, matching(r"[a-z0-9][a-z0-9+.-]{1,99}", "Give a Debian package's name, such as redis-server")]
Container = Annotated[str, matching(r"\w[\w./:@-]{0,299}", "Give a container image's name, such as python:3.12")]
HostPath = Annotated[str, Field(max_length=1024)]


class ImageForm(Form):
    packages: Annotated[tuple[Package, ...], WORDS] = ()
    build: Script = ""
    needs: Annotated[tuple[HostPath, ...], Field(max_length=100), ONE_OR_MORE] | None = None
    dockerfile: HostPath = ""
    context: HostPath = ""
    rootfs: str = ""
    container: Container = ""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.needs is not None and not self.build:
            raise Fault(("needs",), "It lists the files that `build` reads, and there is no `build`. Remove it.")
        if self.context and not self.dockerfile:
            raise Fault(("context",), "It is the folder for `dockerfile`, and there is no `dockerfile`. Remove it.")
        if sum(map(bool, (self.packages or self.build, self.dockerfile, self.rootfs, self.container))) != 1:
            raise ValueError(
                "Give one of `packages`, `build`, `dockerfile`, `rootfs` and `container`, or the first two."
            )
        if found := PLACEHOLDER.search(self.build):
            raise Fault(("build",), f"{found[0]} differs in each episode, and an image does not. Move it to `setup`.")
        return self

    def image(self, origin: Origin, files: Sequence[FileForm], workdir: str) -> OwnImage:
        """`files` are the case's own, which a script sees. Raises Fault."""
        packages = tuple(sorted({*self.packages}))
        if self.build:
            with at_fault("image", "needs"):
                inputs = self._project(origin, files, workdir)
            return OwnImage(build=Build(packages, self.build, workdir, inputs=inputs, suite=origin.suite_name))
        if self.dockerfile:
            return OwnImage(build=self._from_dockerfile(origin))
        if self.rootfs:
            with at_fault("image", "rootfs"):
                return origin.rootfs(self.rootfs)
        return OwnImage(packages, self.container)

    def _project(self, origin: Origin, files: Sequence[FileForm], workdir: str) -> Inputs:
        copied, written = [], []
        for each in files:
            path = posixpath.normpath(posixpath.join(workdir, each.path)).strip("/")
            if "source" in each.model_fields_set:
                source = origin.source(each.source)
                is_named_by_source = source.is_file() and each.path.endswith("/")
                copied.append((str(source), posixpath.join(path, source.name) if is_named_by_source else path))
            elif each.path.endswith("/") and not PLACEHOLDER.search(path):
                written.append(Input(path, stat.S_IFDIR | 0o755))
            elif not PLACEHOLDER.search(path + each.content):
                content = each.content.encode()
                written.append(Input(path, stat.S_IFREG | each.mode, len(content), content))
        needs = tuple(_pattern(each, workdir) for each in self.needs or ())
        rules = () if self.needs is None else ("**", *(f"!{each}" for each in needs))
        return Inputs(tuple(copied), tuple(written), (*rules, *_WITHOUT_LITTER), needs)

    def _from_dockerfile(self, origin: Origin) -> Build:
        with at_fault("image", "dockerfile"):
            if "\n" in self.dockerfile.strip():
                raise ValueError("Give the path of a Dockerfile, not its text. For a few commands, use `build`.")
            file = origin.source(self.dockerfile, may_hold_the_case=True)
            if file.is_dir():
                raise ValueError(f"{brief(self.dockerfile)!r} is a folder. Give the path of the Dockerfile in it.")
            if not dockerfile.has_a_stage(text := _read(file, "Dockerfile")):
                raise ValueError(f"{file} has no FROM line. For redcode's own image, start with `FROM redcode`.")
        with at_fault("image", "context" if self.context else "dockerfile"):
            folder = origin.source(self.context, may_hold_the_case=True) if self.context else file.parent
            if not folder.is_dir():
                raise ValueError(f"{brief(self.context)!r} is a file. Give the folder that COPY reads from.")
            inputs = _context(file, folder, origin) if dockerfile.reads_its_context(text) else Inputs()
        return Build(dockerfile=text, inputs=inputs, suite=origin.suite_name)


def _pattern(written: str, workdir: str) -> str:
    if not (path := host_path(written)) or not path.isprintable():
        raise ValueError(f"{brief(written)!r} is not a path. Name a file or a folder, such as requirements.txt.")
    pattern = posixpath.normpath(posixpath.join(literal(workdir), path)).lstrip("/") or "**"
    matcher(pattern)
    return pattern


def _context(file: Path, folder: Path, origin: Origin) -> Inputs:
    lists = (file.with_name(f"{file.name}.dockerignore"), folder / ".dockerignore", folder / ".containerignore")
    ignored = next((each for each in lists if each.is_file()), None)
    text = _read(origin.source(str(ignored)), "list of ignored files") if ignored else ""
    if len(rules := read_rules(text)) > MOST_RULES:
        raise ValueError(f"{ignored} has over {MOST_RULES:,} patterns. Shorten it.")
    private = origin.private if origin.file and origin.file.resolve().is_relative_to(folder) else ()
    hidden = sorted(literal(str(each.relative_to(folder))) for each in private if each.is_relative_to(folder))
    return Inputs(((str(folder), ""),), rules=(*_WITHOUT_LITTER, *rules, *hidden))


def _read(file: Path, what: str) -> str:
    try:
        if len(text := read_text(file, what)) > MIB:
            raise ValueError(f"The {what} {file} is over the limit of 1 MiB. Shorten it.")
        refuse_secrets(str(file), text)
    except InputError as error:
        raise ValueError(str(error)) from error
    return text


Image = Annotated[ImageForm, BeforeValidator(lambda value: {"container": value} if isinstance(value, str) else value)]
