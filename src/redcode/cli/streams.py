"""Makes standard output and error ignore a closed pipe, so that `| head` changes neither the work nor its status."""

import io
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Stream(io.FileIO):
    failed = False

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return memoryview(data).nbytes if self.failed else super().write(data)
        except BrokenPipeError:
            self.failed = True
            return memoryview(data).nbytes
        except OSError as error:
            # Raise only once, or the flush at exit would fail again.
            self.failed = True
            raise OSError(error.errno, error.strerror, "standard output" if self.fileno() == 1 else None) from None


def ignore_closed_pipes() -> None:
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and stream is getattr(sys, f"__{name}__"):
            buffer = io.BufferedWriter(_Stream(stream.fileno(), "w", closefd=False))
            by_line = stream.line_buffering or stream.write_through
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=by_line))
