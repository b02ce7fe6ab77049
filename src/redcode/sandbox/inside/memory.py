"""Measures the memory that the agent's programs hold, apart from what loading their libraries costs.

The tracer reports each library as it is opened. A process's growth from one library to the next is attributed to the
libraries, up to an allowance. The program's source code is not examined.
"""

import os

from redcode.sandbox.inside import proc

_ALLOWANCE = 3 * 1024 * 1024
"""The most growth that is attributed to one library, in addition to the library's file size."""
_LAST_ALLOWANCE = 1024 * 1024
"""The allowance for the last library loaded, whose cost cannot be told from what the program did next."""
_MAX_ACCOUNTS = 1024
_SUFFIXES = (b".pyc", b".so", b".pm", b".mgc")


class _Account:
    def __init__(self) -> None:
        self.libraries: set[bytes] = set()
        self.size = 0
        self.excused = 0
        self.allowance = _ALLOWANCE


def is_library(path: bytes) -> bool:
    return path.endswith(_SUFFIXES) or b".so." in path


class Memory:
    def __init__(self) -> None:
        self.peak = 0
        """The most resident memory that one process had."""
        self.held = 0
        """The same, without the cost of its libraries."""
        self._accounts: dict[bytes, _Account] = {}

    def loads(self, pid: int, layout: bytes, library: bytes) -> None:
        account = self._accounts[layout] = self._accounts.pop(layout, _Account())
        if len(self._accounts) > _MAX_ACCOUNTS:
            del self._accounts[next(iter(self._accounts))]
        if library in account.libraries or not (pages := proc.read(b"%d/statm" % pid).split()):
            return
        try:
            length = os.stat(library).st_size
        except OSError:
            return
        account.libraries.add(library)
        size = (int(pages[1]) - int(pages[2])) * proc.PAGE
        used = min(max(0, size - account.size), account.allowance)
        account.size, account.excused = size, account.excused + used
        account.allowance = _ALLOWANCE + length

    def measure(self, pid: int) -> None:
        """Reads the kernel's high-water mark, so that a peak between two measurements counts too."""
        if not (layout := proc.layout(pid)):
            return
        status = proc.read(b"%d/status" % pid)
        peak, of_files = (1024 * proc.field(status, name) for name in (b"VmHWM", b"RssFile"))
        account = self._accounts.get(layout) or _Account()
        self.peak = max(self.peak, peak)
        self.held = max(self.held, peak - of_files - account.excused - account.allowance + _ALLOWANCE - _LAST_ALLOWANCE)
