"""What packing leaves out, and an exact copy needs: sockets, extended attributes, git's stat data and used PIDs.

Git's index remembers each file's inode and ctime, which no copy can keep. With the old ones, `git diff-index` would
call every file changed, `git apply --index` would fail, and `git reset --hard` would rewrite the whole project.
"""

import marshal
import os
import stat

from redcode.sandbox.inside import files
from redcode.sandbox.inside.mounts import UPPER
from redcode.sandbox.inside.processes import take_id, use_up_ids
from redcode.sandbox.inside.shared_memory import has_system_v_objects

_COPIED_ATTRIBUTES = ("user.", "system.posix_acl_", "security.capability")
_CTIME, _MTIME, _DEVICE, _INODE = 0, 8, 16, 20
"""Offsets in an entry of git's index, in every version of its format."""


def collect(paths: list[bytes], scratch: int) -> bytes:
    """`paths` are those that are packed. Returns nothing if the machine has more state than can be copied."""
    synthetic = [name for top in (b"/proc", b"/sys", b"/dev") for name in files.names_in(scratch, UPPER + top)]
    # A PostgreSQL that was killed leaves a segment behind, which it does not miss when it starts again.
    has_objects = has_system_v_objects() and not any(path.endswith(b"/postmaster.pid") for path in paths)
    if has_objects or set(synthetic) - {"shm"}:
        return b""
    found = {path: os.lstat(path) for path in paths if os.path.lexists(path)}
    sockets = [
        (path, each.st_mode, each.st_uid, each.st_gid, each.st_mtime_ns)
        for path, each in found.items()
        if stat.S_ISSOCK(each.st_mode)
    ]
    attributes = [
        (path, name, os.getxattr(path, name, follow_symlinks=False))
        for path in found
        for name in os.listxattr(path, follow_symlinks=False)
        if name.startswith(_COPIED_ATTRIBUTES)
    ]
    indexes = [path for path, each in found.items() if path.endswith(b"/index") and stat.S_ISREG(each.st_mode)]
    return marshal.dumps((sockets, attributes, [(path, _fresh_entries(path, found)) for path in indexes], take_id()))


def apply(details: bytes) -> None:
    """Call it after the files have been unpacked."""
    sockets, attributes, indexes, next_id = marshal.loads(details)
    for path, mode, *rest in sockets:
        folder = os.stat(os.path.dirname(path))
        os.mknod(path, mode)
        files.set_attributes(path, mode, *rest)
        os.utime(os.path.dirname(path), ns=(folder.st_atime_ns, folder.st_mtime_ns))
    for path, name, value in attributes:
        os.setxattr(path, name, value, follow_symlinks=False)
    # After the other changes, which move a file's ctime.
    for path, entries in indexes:
        if entries:
            _refresh(path, entries)
    # A stale PID file must not come to name a new process.
    use_up_ids(next_id)


def _fresh_entries(index: bytes, found: dict[bytes, os.stat_result]) -> list[tuple[int, bytes]]:
    """Returns the offset and path of each entry that agrees with a written file, which makes git trust it unread."""
    with open(index, "rb") as file:
        if file.read(4) != b"DIRC":
            return []
        data = b"DIRC" + file.read()
    known = {
        _words(each.st_ctime_ns // 10**9, each.st_mtime_ns // 10**9, each.st_ino): path for path, each in found.items()
    }
    entries = []
    # An entry is found by its device's number, which saves parsing the format.
    for device in {_words(each.st_dev) for each in found.values()}:
        hit = _DEVICE
        while (hit := data.find(device, hit + 1)) >= 0:
            at = hit - _DEVICE
            if path := known.get(b"".join(data[at + field : at + field + 4] for field in (_CTIME, _MTIME, _INODE))):
                entries.append((at, path))
    return entries


def _refresh(index: bytes, entries: list[tuple[int, bytes]]) -> None:
    before = os.stat(index)
    with open(index, "r+b") as file:
        old = file.read()
        new = bytearray(old)
        for at, path in entries:
            now = os.lstat(path)
            new[at + _CTIME : at + _MTIME] = _words(*divmod(now.st_ctime_ns, 10**9))
            new[at + _DEVICE : at + _INODE + 4] = _words(now.st_dev, now.st_ino)
        # The checksum is of the repository's kind of hash, or all zeros.
        for size, name in ((20, "sha1"), (32, "sha256")):
            if _hash(name, old[:-size]) == old[-size:]:
                new[-size:] = _hash(name, bytes(new[:-size]))
                break
        file.seek(0)
        file.write(new)
    # Git rereads every file that is as new as the index, so this time matters too.
    os.utime(index, ns=(before.st_atime_ns, before.st_mtime_ns))


def _words(*numbers: int) -> bytes:
    return b"".join((number % 2**32).to_bytes(4) for number in numbers)


def _hash(name: str, data: bytes) -> bytes:
    # These modules are built into our image's Python. The host's, which imports this file too, may lack them.
    return bytes(getattr(__import__(f"_{name}"), name)(data).digest())
