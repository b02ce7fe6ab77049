"""What a process in a nested sandbox sees of the files. The trace names a file by its path in our own view."""

READ_ONLY, HIDDEN = "read-only", "hidden"


class _Mount:
    def __init__(self, line: bytes) -> None:
        self.id, self.parent, self.device, root, point, options = line.split(b" ")[:6]
        self.root, self.point = _unescaped(root).rstrip(b"/"), _unescaped(point).rstrip(b"/")
        self.is_read_only = options.startswith(b"ro")


class View:
    def __init__(self, table: bytes, ours: "View | None" = None) -> None:
        """`table` is a process's mountinfo."""
        self.table = table
        self._ours = ours or self
        mounts = [_Mount(line) for line in table.splitlines()]
        ids = {each.id for each in mounts}
        self._children: dict[bytes, list[_Mount]] = {}
        for each in sorted(mounts, key=lambda each: len(each.point)):
            is_top = each.parent not in ids or each.parent == each.id
            self._children.setdefault(b"" if is_top else each.parent, []).append(each)

    def translate(self, path: bytes) -> tuple[bytes, str]:
        """Returns our path for one of this view, and what the view does to the file: READ_ONLY, HIDDEN or nothing."""
        theirs, ours, overlay = self._mount_of(path), self._ours._mount_of(path), self._ours._mount_of(b"")
        if not (theirs and ours and overlay):
            return path, ""
        if theirs.device == overlay.device:
            path = theirs.root + path[len(theirs.point) :] or b"/"
        elif theirs.device != ours.device:
            return path, HIDDEN
        return path, READ_ONLY if theirs.is_read_only and not ours.is_read_only else ""

    def _mount_of(self, path: bytes) -> _Mount | None:
        found, path = None, path + b"/"
        while True:
            on_it = self._children.get(found.id if found else b"", ())
            if not (above := next((each for each in on_it if path.startswith(each.point + b"/")), None)):
                return found
            found = above


def _unescaped(field: bytes) -> bytes:
    first, *rest = field.split(b"\\")
    return first + b"".join(bytes([int(each[:3], 8)]) + each[3:] for each in rest)
