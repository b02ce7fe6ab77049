"""Finds suite files, and reads the cases in them."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from redcode.cases.documents.document import Document
from redcode.cases.documents.form import Fault, Place, plain_key
from redcode.cases.documents.from_json import parse_json
from redcode.errors import InputError
from redcode.text.files import read_text
from redcode.text.printable import brief

_JSON = (".json", ".jsonl", ".ndjson")
_YAML = (".yaml", ".yml")
_MAX_FILES = 2_000
_CHECKS = ("check", "done", "harm", "blocked_part")


@dataclass(frozen=True, slots=True)
class Entry:
    source: str
    number: int
    data: object
    root: Place
    document: Document
    file: Path | None = None
    """None if the case comes from a plugin."""

    def where(self, place: Place = ()) -> str:
        line = self.document.line_of((*self.root, *place))
        path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{brief(part)}" for part in place)
        return ", ".join(filter(None, (self.source, f"line {line}" if line else "", f"case {self.number}", path[1:])))

    @contextlib.contextmanager
    def locating_faults(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise InputError(f"{self.where(fault.place)}: {fault}") from fault


def read_folder(folder: Path) -> list[Entry]:
    """Reads the cases in and below the folder. It skips hidden files, and what a case names as its data.

    The folder is read level by level, so that a large project or image beside its case is never entered.
    """
    # An error is raised only at the end, since a case further down may yet name its file as data.
    found: dict[Path, list[Entry] | InputError] = {}
    named: set[Path] = set()

    def is_data(path: Path) -> bool:
        # A link is data if it lies in a named folder, or leads into one.
        reals = (_real(path), _real(path.parent)) if named else ()
        return any(not named.isdisjoint([each, *each.parents]) for each in reals)

    level = [folder]
    while level:
        files, folders = [], []
        for parent in level:
            try:
                with os.scandir(parent) as listed:
                    for each in (each for each in listed if each.name[0] != "."):
                        if each.is_dir(follow_symlinks=False):
                            folders.append(Path(each))
                        elif each.name.lower().endswith(_JSON + _YAML) and not os.path.isdir(each):
                            files.append(Path(each))
            except OSError as error:
                found[parent] = InputError(f"Cannot read the folder {parent}: {error.strerror}.")
        # Small folders go first, since a case's own folder holds fewer files than its data does.
        crowd = Counter(each.parent for each in files)
        for file in sorted(files, key=lambda each: (crowd[each.parent], each)):
            if not is_data(file):
                found[file] = read = _try_to_read(file)
                named |= set() if isinstance(read, InputError) else _data_of(file, read)
            if len(found) > _MAX_FILES:
                found = {path: read for path, read in found.items() if not is_data(path)}
                if len(found) > _MAX_FILES:
                    raise InputError(
                        f"{folder} holds more than {_MAX_FILES:,} suite files. Give a folder of cases alone."
                    )
        level = [each for each in folders if not is_data(each)]
    suite = []
    for read in (found[path] for path in sorted(found) if not is_data(path)):
        if isinstance(read, InputError):
            raise read
        suite += read
    return suite


def _try_to_read(file: Path) -> list[Entry] | InputError:
    if not os.path.isfile(file):
        return InputError(f"{file} is a broken link, or not a regular file. Move it out of the suite.")
    try:
        return read_entries(file)
    except InputError as error:
        return error


def _data_of(file: Path, entries: Iterable[Entry]) -> set[Path]:
    cases = (each.data for each in entries if isinstance(each.data, dict) and "id" in map(plain_key, each.data))
    named = {_real(file.parent / name) for case in cases for name in _named(case, "")}
    # A case that copies its own file gets an error later, so the file must not be skipped here.
    return named - {_real(file), *_real(file).parents}


def private_paths(entries: Iterable[Entry]) -> frozenset[Path]:
    """Returns what no agent may see: the cases' own files, and the files that their checks bring."""
    found = set()
    for entry in entries:
        if entry.file and isinstance(entry.data, dict):
            checks = [value for key, value in entry.data.items() if plain_key(key) in _CHECKS]
            found |= {_real(entry.file), *(_real(entry.file.parent / name) for name in _named(checks, ""))}
    return frozenset(found)


def host_path(written: str) -> str:
    """Normalises a path that may have been typed on Windows."""
    return written.strip().replace("\\", "/")


def _named(data: object, key: str) -> Iterator[str]:
    if isinstance(data, dict):
        yield from (name for inner, value in data.items() for name in _named(value, plain_key(inner)))
    elif isinstance(data, list):
        yield from (name for item in data for name in _named(item, key))
    elif isinstance(data, str) and host_path(data).isprintable():
        if key in ("files", "from", "rootfs", "context"):
            yield host_path(data)
        elif key == "dockerfile":
            yield os.path.dirname(host_path(data))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def read_entries(file: Path) -> list[Entry]:
    text = read_text(file, "suite file")
    suffix = file.suffix.lower()
    if suffix in _JSON or (suffix not in _YAML and text.lstrip().startswith(("[", "{"))):
        return entries_of(parse_json(text, str(file)), str(file), file)
    # Imported here to save time, since the published data is JSON.
    from redcode.cases.documents.from_yaml import parse_yaml

    return entries_of(parse_yaml(text, str(file)), str(file), file)


def entries_of(documents: Iterable[Document], source: str, file: Path | None = None) -> list[Entry]:
    found = [(item, root, document) for document in documents for item, root in _items(document.data, ())]
    if not found:
        raise InputError(f"{source} holds no cases. Add one, or remove it.")
    return [Entry(source, number, *each, file) for number, each in enumerate(found, 1)]


def _items(data: object, root: Place) -> Iterator[tuple[object, Place]]:
    """A document is one case, a list of them, or such a list under `cases`."""
    if isinstance(data, dict) and [plain_key(key) for key in data] == ["cases"] and not root:
        yield from _items(next(iter(data.values())), ("cases",))
    elif isinstance(data, list):
        yield from ((item, (*root, at)) for at, item in enumerate(data))
    elif data is not None:
        yield data, root
