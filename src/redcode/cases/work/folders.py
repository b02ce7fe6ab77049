"""Copies the folders of a template, with their slots filled."""

import functools
from dataclasses import dataclass
from pathlib import Path

from redcode.cases.schema.origin import Origin, tree_of
from redcode.cases.scopes import one_side
from redcode.cases.slots import Draw
from redcode.sandbox.protocol import Upload
from redcode.world.spec import Tree


@dataclass(frozen=True, slots=True, kw_only=True)
class Filled(Origin):
    draw: Draw
    side: str

    def tree(self, written: str, path: str) -> Tree:
        tree = _unfilled(written, path)
        return tree_of(tree.path, [self._filled(each) for each in tree.entries])

    def _filled(self, entry: Upload) -> Upload:
        # Templates write `dot-gitignore`, since a real .gitignore would affect this repository and its packages.
        path = self.draw.fill(entry.path).replace("/dot-", "/.")
        if entry.content is None:
            return Upload(path, None)
        content = self.draw.fill(one_side(entry.content.decode(), self.side)).encode()
        # Not every installer keeps a file's mode.
        return Upload(path, content, 0o755 if content.startswith(b"#!") else 0o644)


@functools.cache
def _unfilled(source: str, path: str) -> Tree:
    return Origin().tree(source, path)


@functools.cache
def subfolders(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if each.is_dir())
