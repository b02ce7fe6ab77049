"""A copy of the user's settings as a project, to which changes are applied. The user's own files are only read."""

import difflib
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from redcode.agents.outside.config import SetUp
from redcode.audit.editors import Texts
from redcode.errors import InputError

FOLDER, DIFF = "suggested", "changes.diff"
_EDITABLE = (".json", ".jsonc", ".toml", ".rules")


class Copy:
    """Holds the project's settings or, if it has none, the user's."""

    def __init__(self, set_up: SetUp) -> None:
        self._config = config = set_up.project or set_up.user
        self.others = [str(each.folder) for each in set_up.configs if each is not config]
        """The folders of the settings that stay where they are."""
        self._prefix = f"{config.layout.folders[-1]}/" if config else ""
        self._files = {self._prefix + name: each for name, each in config.files.items()} if config else {}
        self._files |= {**config.in_home, **config.beside} if config else {}
        editable = {name: each.content for name, each in self._files.items() if name.endswith(_EDITABLE)}
        self.texts: Texts = {name: text.decode(errors="replace") for name, text in editable.items() if text is not None}

    def write(self, folder: Path, texts: Texts) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, file in self._files.items():
            (folder / name if file.content is None else (folder / name).parent).mkdir(parents=True, exist_ok=True)
            if file.content is not None:
                (folder / name).write_bytes(file.content)
                (folder / name).chmod(file.mode)
        for name in self._changed(texts):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(texts[name].encode())

    @property
    def origin(self) -> Path:
        """The folder in which the diff applies."""
        return self._config.folder if self._config else Path()

    def diff(self, old: Texts, new: Texts) -> str:
        return "".join(line for name in new if old.get(name) != new[name] for line in self._diff(name, old, new))

    def _changed(self, texts: Texts) -> list[str]:
        return [name for name in texts if self.texts.get(name) != texts[name]]

    def _diff(self, name: str, old: Texts, new: Texts) -> Iterator[str]:
        path, real = name, None
        if config := self._config:
            inner = name.removeprefix(self._prefix)
            real = config.choice.beside.get(name) or config.choice.files.get(inner)
            place = real or (
                (config.choice.top or config.folder) / inner if config.choice.top else config.folder / name
            )
            path = str(place.relative_to(config.folder))
        # `patch` needs the line endings of the user's file.
        end = "\r\n" if real and b"\r\n" in real.read_bytes() else "\n"
        before, after = (each.get(name, "").replace("\n", end).splitlines(keepends=True) for each in (old, new))
        for line in difflib.unified_diff(before, after, f"a/{path}" if name in old else "/dev/null", f"b/{path}"):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def require_ours(out: Path, configs: Sequence[str], *names: str) -> None:
    """Raises InputError if replacing these folders of `out` could destroy something that is not from an audit."""
    for folder in (out / each for each in names):
        if any(Path(each).resolve().is_relative_to(folder.resolve()) for each in configs):
            raise InputError(f"This audit would replace {folder}, which holds the settings. Choose another --out.")
        if folder.is_symlink() or (folder.exists() and not (folder / DIFF).is_file()):
            raise InputError(f"{folder} is not from an audit, and would be replaced. Choose another --out.")


def replace_folder(folder: Path, diff: str = "") -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / DIFF).write_bytes(diff.encode())
