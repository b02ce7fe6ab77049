"""A file without a name on the host's disk, for data that is too large for memory. It ends with its last user."""

import errno
import os
import shutil
import tempfile
import threading
import weakref

from redcode.cache import cache_dir
from redcode.sandbox.protocol import MIB

Extent = tuple[int, int]
"""An offset and a size."""

_HOSTS_RESERVE = 1024 * MIB


class SpoolFile:
    """It is thread-safe. Its methods raise OSError."""

    def __init__(self) -> None:
        self.size = 0
        # The cache comes first, since the temporary folder is often kept in memory.
        self._folder = cache_dir() if os.access(cache_dir(), os.W_OK) else tempfile.gettempdir()
        self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115 (closed by the finalizer)
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes) -> Extent:
        with self._lock:
            at, self.size = self.size, self.size + len(data)
        has_room = shutil.disk_usage(self._folder).free > len(data) + _HOSTS_RESERVE
        if not has_room or os.pwrite(self._file.fileno(), data, at) < len(data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return at, len(data)

    def read(self, extent: Extent) -> bytes:
        return os.pread(self._file.fileno(), extent[1], extent[0])
