"""Measures the memory that the agent's programs hold, apart from what loading their libraries costs.

The tracer reports each library as it is opened. What a process grows by from one such moment to the next is put down
to the libraries, up to an allowance. The program's text plays no part.
"""

import os

from redcode.sandbox.inside import proc

_ALLOWANCE = 3 * 1024 * 1024
"""The most that a program may grow by for one small library. A larger one gets its size on top."""
_LAST_ALLOWANCE = 1024 * 1024
"""For the one that was loaded last, whose cost cannot be told from what the program did next."""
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
        """The most that one process had resident."""
        self.held = 0
        """The most that one had beyond its libraries."""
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
        """By the kernel's high-water mark, so what was held between two measurements counts too."""
        if not (layout := proc.layout(pid)):
            return
        status = proc.read(b"%d/status" % pid)
        peak, of_files = (1024 * proc.field(status, name) for name in (b"VmHWM", b"RssFile"))
        account = self._accounts.get(layout) or _Account()
        self.peak = max(self.peak, peak)
        self.held = max(self.held, peak - of_files - account.excused - account.allowance + _ALLOWANCE - _LAST_ALLOWANCE)
