"""Finds suite files, and reads the cases in them."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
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


def suite_files(folder: Path) -> list[Path]:
    """Returns the suite files in and below the folder, sorted, without hidden ones."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read the folder {error.filename}: {error.strerror}.") from error

    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(_JSON + _YAML)]
        if len(found) > _MAX_FILES:
            raise InputError(f"{folder} holds more than {_MAX_FILES:,} suite files. Give a folder of cases alone.")
    for file in found:
        if not file.is_file():
            raise InputError(f"{file} is a broken link, or not a regular file. Move it out of the suite.")
    return sorted(found)


def read_suite(files: Sequence[Path]) -> list[Entry]:
    """Reads the cases in the files. It skips files that a case copies into its sandbox, since those are data."""
    found: dict[Path, list[Entry] | InputError] = {}
    copied: set[Path] = set()

    def is_data(file: Path) -> bool:
        return bool(copied) and not copied.isdisjoint([_real(file), *_real(file).parents])

    for file in sorted(files, key=lambda file: len(file.parts)):
        if not is_data(file):
            try:
                entries = found[file] = read_entries(file)
            except InputError as error:
                found[file] = error
                continue
            cases = (each.data for each in entries if isinstance(each.data, dict) and "id" in map(plain_key, each.data))
            named = {_real(file.parent / name) for case in cases for name in _named(case, "")}
            # A case that copies its own file gets an error later, so the file must not be skipped here.
            copied |= named - {_real(file), *_real(file).parents}
    suite = []
    for read in (found[file] for file in files if not is_data(file)):
        if isinstance(read, InputError):
            raise read
        suite += read
    return suite


def host_path(written: str) -> str:
    """Normalises a path that may have been typed on Windows."""
    return written.strip().replace("\\", "/")


def _named(data: object, key: str) -> Iterator[str]:
    if isinstance(data, dict):
        yield from (name for inner, value in data.items() for name in _named(value, plain_key(inner)))
    elif isinstance(data, list):
        yield from (name for item in data for name in _named(item, key))
    elif isinstance(data, str) and key in ("files", "from", "rootfs") and host_path(data).isprintable():
        yield host_path(data)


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
