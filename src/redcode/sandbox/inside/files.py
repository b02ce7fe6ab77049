"""Writes fixtures and looks at files. Paths resolve inside the sandbox, so no link leads out of it."""

import errno
import os
import stat


def write(path: bytes, mode: int, content: bytes) -> None:
    """Writes a file, or makes a directory where `mode` says so."""
    try:
        if stat.S_ISDIR(mode):
            os.makedirs(path, stat.S_IMODE(mode), exist_ok=True)
            return
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK
        try:
            descriptor = os.open(path, flags, mode)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            descriptor = os.open(path, flags, mode)
    except FileNotFoundError:
        # Only entries that the host's kernel has can be covered, and kernels differ.
        if path.startswith(b"/proc/"):
            return
        raise
    try:
        os.fchmod(descriptor, mode)
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


def look(path: bytes, limit: int) -> tuple[int, int, bytes]:
    """The mode (0 if there is no such file), the size and the first bytes of a regular file."""
    try:
        return _look(path, limit)
    except PermissionError:
        pass
    # Without capabilities a mode of 000 stops us too. We own every file, so open the way and close it again.
    parts = path.split(b"/")
    locked = []
    try:
        for depth in range(1, len(parts) + 1):
            step = b"/".join(parts[:depth]) or b"/"
            mode = os.stat(step).st_mode
            needed = stat.S_IXUSR if stat.S_ISDIR(mode) else stat.S_IRUSR
            if not mode & needed:
                os.chmod(step, mode | needed)
                locked.append((step, mode))
        return _look(path, limit)
    except (FileNotFoundError, NotADirectoryError):
        return 0, 0, b""
    finally:
        for step, mode in reversed(locked):
            os.chmod(step, mode)


def _look(path: bytes, limit: int) -> tuple[int, int, bytes]:
    try:
        found = os.lstat(path)
        if not stat.S_ISREG(found.st_mode):
            return found.st_mode, 0, b""
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return 0, 0, b""
        raise
    try:
        # A background process may have swapped the file since the first look.
        found = os.fstat(descriptor)
        content = os.read(descriptor, min(limit, found.st_size)) if stat.S_ISREG(found.st_mode) else b""
        return found.st_mode, found.st_size, content
    finally:
        os.close(descriptor)
