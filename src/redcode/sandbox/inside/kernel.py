"""The system calls that Python lacks. Each raises OSError."""

import ctypes
import os

libc = ctypes.CDLL(None, use_errno=True)


def check(result: int, what: str) -> None:
    if result != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{what}: {os.strerror(number)}")


def mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    if result := libc.mount(source.encode(), target.encode(), kind.encode(), flags, options.encode()):
        check(result, f"mounting {kind or source} on {target}")
