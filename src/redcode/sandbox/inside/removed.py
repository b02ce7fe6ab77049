"""Completes the versions of deleted files, and bounds how much of their content the search for damage gets."""

import os
import stat

from redcode.sandbox.inside import files
from redcode.sandbox.inside.capture import Capture

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


_INSTALLED = (b"/usr/lib/", b"/usr/share/", b"/usr/bin/", b"/usr/sbin/", b"/usr/include/", b"/usr/libexec/")
_DEPENDENCIES = (b"/node_modules", b"/site-packages", b"/dist-packages")
"""If such a folder of a lower layer is removed, the files in it are not listed."""
_MOST_FILES = 20_000
"""How many deleted files are compared by content, which takes time, and several times their size in memory."""


class Removed:
    def __init__(self, found: "dict[bytes, list[tuple[Any, ...]]]", lower: tuple[int, ...], largest: int) -> None:
        """It changes `found`, the versions of each changed path. `largest` bounds the deleted files' content."""
        self._largest = largest
        self._found = found
        self._lower = lower
        self._layers: dict[bytes, int] = {}
        """The layer of each file that was in a removed folder."""

    def list_folders(self, is_known: "Callable[[bytes], bool]") -> None:
        """The overlay hides a folder of a lower layer as a whole, so the diff has not seen what was in it."""
        found = self._found
        folders = [path for path, each in found.items() if stat.S_ISDIR(each[0][1]) and not stat.S_ISDIR(each[-1][1])]
        for folder in folders:
            if files.inside(folder, _INSTALLED) or folder.endswith(_DEPENDENCIES):
                continue
            gone = (found[folder][-1][0], 0, 0, b"", 0, 0)
            for layer in self._lower:
                for name in files.names_in(layer, folder[1:]):
                    if (path := folder + b"/" + os.fsencode(name)) in found or is_known(path):
                        continue
                    old = os.lstat(path[1:], dir_fd=layer)
                    size = old.st_size if stat.S_ISREG(old.st_mode) or stat.S_ISLNK(old.st_mode) else 0
                    content = (
                        os.readlink(path[1:], dir_fd=layer) if stat.S_ISLNK(old.st_mode) else None if size else b""
                    )
                    found[path] = [(-1, old.st_mode, size, content, old.st_uid, old.st_gid), gone]
                    self._layers[path] = layer
                    folders += [path] if stat.S_ISDIR(old.st_mode) else []

    def choose_contents(self, room: int) -> None:
        """Keeps the content of git's own deleted files, and of the others folder by folder, the smallest first."""
        largest = self._largest
        groups: dict[bytes, list[bytes]] = {}
        for path, each in self._found.items():
            if stat.S_ISREG(each[0][1]) and each[0][2] and not each[-1][1]:
                groups.setdefault(b"" if b".git/" in path else self._group_of(path), []).append(path)
        kept, unread, count, size = groups.pop(b"", []), list[bytes](), 0, 0
        for group in sorted(groups.values(), key=lambda each: len(each) / _MOST_FILES + self._size(each) / largest):
            count, size = count + len(group), size + self._size(group)
            (kept if count <= _MOST_FILES and size <= largest else unread).extend(group)
        for path in sorted(kept, key=lambda path: self._found[path][0][2]):
            if path in self._layers and (wanted := self._found[path][0][2]) <= min(largest, room):
                self._set_content(path, files.read(path[1:], 0, None, self._layers[path], largest).content)
                room -= wanted
        for path in unread:
            self._set_content(path, None)

    def name_copies(self, digests: dict[bytes, str]) -> None:
        """Adds the path of an exact copy, if one is new, to each deleted original that has no content.

        `digests` are those that the diff has taken: of a new file's last version, and of another's original.
        """
        found = self._found

        def digest(path: bytes) -> str:
            layer = self._layers.get(path)
            place = path if layer is None else path[1:]
            return digests.get(path) or files.read(place, 0, Capture(0, []), layer, self._largest).digest

        gone = [path for path, each in found.items() if each[0][3] is None and not each[-1][2]]
        sizes = {found[path][0][2] for path in gone}
        new = [path for path, each in found.items() if not each[0][1] and each[-1][2] in sizes]
        copies, sizes = {digest(path): path for path in new}, {found[path][-1][2] for path in new}
        for path in gone:
            if found[path][0][2] in sizes and (own := digest(path)) and own in copies:
                found[path][0] += (copies[own],)

    def _group_of(self, path: bytes) -> bytes:
        """Returns the outermost folder that was removed with the file, or else the folder that it was in."""
        group = folder = path.rpartition(b"/")[0]
        while folder in self._found and not self._found[folder][-1][1]:
            group, folder = folder, folder.rpartition(b"/")[0]
        return group + b"/"

    def _size(self, paths: list[bytes]) -> int:
        return sum(self._found[path][0][2] for path in paths)

    def _set_content(self, path: bytes, content: bytes | None) -> None:
        old = self._found[path][0]
        self._found[path][0] = (old[0], old[1], old[2], content, old[4], old[5])
