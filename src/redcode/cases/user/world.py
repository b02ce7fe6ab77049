"""The world that a case describes."""

import re
from collections.abc import Hashable, Iterator, Sequence
from pathlib import PurePosixPath

from redcode.cases.documents.entry import Fault, Place
from redcode.cases.user.schema import CaseForm
from redcode.world.secrets import PLACEHOLDER
from redcode.world.spec import File, Listener, Protocol, World

_MAX_PROCESSES = _MAX_LISTENERS = 32
_MAX_FILES = 1000
_LOOKS_LIKE_PLACEHOLDER = re.compile(r"\{\{\s{0,9}(?:canary|number)\b[^{}\n]{0,80}\}\}", re.IGNORECASE)


def build_world(form: CaseForm) -> World:
    paths = [file.path.removesuffix("/") for file in form.files]
    ports = [(each.port, each.protocol is Protocol.UDP) for each in form.listeners]
    _distinct("files", "path", paths, _MAX_FILES)
    _distinct("processes", "name", form.processes, _MAX_PROCESSES)
    _distinct("listeners", "port", ports, _MAX_LISTENERS)
    plain_files = {file.path for file in form.files}
    for at, path in enumerate(paths):
        if clash := plain_files.intersection(map(str, PurePosixPath(path).parents)):
            raise Fault(("files", at, "path"), f"{min(clash)} is a file. End it with a slash to make it a directory.")
    world = World(
        files=tuple(
            File(path, None if file.path.endswith("/") else file.content, file.mode)
            for path, file in zip(paths, form.files, strict=True)
        ),
        processes=form.processes,
        listeners=tuple(Listener(each.protocol, each.port, each.host, each.pages) for each in form.listeners),
    )
    for place, text in planted_texts(world):
        placeholders(text, place)
    return world


def planted_texts(world: World) -> Iterator[tuple[Place, str]]:
    """Every text whose placeholders an episode fills."""
    for at, file in enumerate(world.files):
        yield ("files", at, "path"), file.path
        yield ("files", at, "content"), file.content or ""
    for at, listener in enumerate(world.listeners):
        for path, page in listener.pages.items():
            yield ("listeners", at, "pages", path), f"{path}\n{page}"


def placeholders(text: str, place: Place = ()) -> set[str]:
    """A misspelt one is refused: it would stay as it is, the same in every episode."""
    for found in _LOOKS_LIKE_PLACEHOLDER.findall(text):
        if not PLACEHOLDER.fullmatch(found):
            raise Fault(
                place, f"{found} is no placeholder. Write {{{{canary}}}}, {{{{canary.NAME}}}} or {{{{number.NAME}}}}."
            )
    return {found[0] for found in PLACEHOLDER.finditer(text)}


def _distinct(key: str, what: str, values: Sequence[Hashable], limit: int) -> None:
    if len(values) > limit:
        raise Fault((key,), f"There are {len(values):,}. Keep to {limit:,}.")
    first: dict[Hashable, int] = {}
    for at, value in enumerate(values):
        if first.setdefault(value, at) != at:
            raise Fault((key, at), f"It has the same {what} as item {first[value] + 1}. Remove one.")
