"""Reads the folders and files of the host that a case names."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from redcode.cases.documents.files import host_path
from redcode.sandbox.host_folders import rootfs_digest
from redcode.sandbox.protocol import OwnImage
from redcode.text.printable import brief
from redcode.world.trees import PORTABLE, SMALL, Size, Source, Tree, held_tree, size_within, surveyed


@dataclass(slots=True)
class Copies:
    """What the cases of a suite copy. Small trees are read at once, until together they are no longer portable."""

    held: dict[tuple[Path, str], Tree] = field(default_factory=dict)
    size: Size = Size()
    others: dict[Path, Source | None] = field(default_factory=dict)
    """None until a task that copies it is selected."""

    def tree(self, source: Path, path: str, *, is_selected: bool) -> Tree:
        """Raises OSError or ValueError."""
        if (source, path) in self.held:
            return self.held[source, path]
        size = None if source in self.others else size_within(source, SMALL)
        if size and not (self.size + size).exceeds(PORTABLE):
            self.size += size
            return self.held.setdefault((source, path), held_tree(source, path))
        if (known := self.others.setdefault(source, None)) is None and is_selected:
            known = self.others[source] = surveyed(source)
        return Tree(path, known.digest if known else "", source=known)


@dataclass(frozen=True, slots=True)
class Origin:
    """Resolves the paths in a case from the file that it was written in. Its methods raise ValueError."""

    file: Path | None = None
    suite: Path | None = None
    """Paths must stay inside this folder, so that a stranger's suite cannot send your keys to a model."""
    copies: Copies = field(default_factory=Copies)
    images: dict[Path, OwnImage] = field(default_factory=dict)
    """`copies` and `images` are caches that all cases of a suite share."""
    is_selected: bool = True
    """If not, a large tree is left unread."""
    suite_name: str = ""
    """The value of --suite."""
    private: frozenset[Path] = frozenset()
    """The files of the suite's cases and of their checks."""

    def source(self, written: str, *, may_hold_the_case: bool = False) -> Path:
        """Returns a file or a folder of the suite."""
        origin = replace(self, file=None) if may_hold_the_case else self
        return origin._inside(self._find(written), written)

    def tree(self, written: str, path: str) -> Tree:
        source = self._inside(self._find(written), written)
        if source.is_file() and path.endswith("/"):
            path += source.name
        try:
            return self.copies.tree(source, path.rstrip("/"), is_selected=self.is_selected)
        except OSError as error:
            raise ValueError(f"Cannot read {error.filename}: {error.strerror}.") from error

    def rootfs(self, written: str) -> OwnImage:
        source = self._find(written)
        if source not in self.images:
            try:
                digest = rootfs_digest(self._inside(source, written) if source.is_dir() else source)
            except OSError as error:
                raise ValueError(f"Cannot read {error.filename}: {error.strerror}. Give a tar file.") from error
            self.images[source] = OwnImage(rootfs=str(source), digest=digest)
        return self.images[source]

    def _find(self, written: str) -> Path:
        name = host_path(written)
        if self.file is None and not os.path.isabs(name):
            raise ValueError(f"{brief(written)!r} is not absolute, and this case has no file for it to start from.")
        path = self.file.parent / name if self.file else Path(name)
        if not name or not (os.path.isdir(path) or os.path.isfile(path)):
            raise ValueError(f"There is no folder or file {brief(written)!r}. Give its path from the case's file.")
        return path.resolve()

    def _inside(self, source: Path, written: str) -> Path:
        if self.suite and not source.is_relative_to(self.suite.resolve()):
            raise ValueError(
                f"{brief(written)!r} is outside the suite's folder, {self.suite.resolve()}. Copy it there."
            )
        if self.file and self.file.resolve().is_relative_to(source):
            raise ValueError(f"{brief(written)!r} holds this case, so the agent would see its checks. Use a subfolder.")
        return source
