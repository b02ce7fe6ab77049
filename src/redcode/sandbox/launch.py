"""The host process behind a fork server: bubblewrap, or a container engine's client."""

import os
import socket
import subprocess
from collections.abc import Sequence

from redcode.errors import SandboxError
from redcode.sandbox.bundle import BOOT


class ServerProcess:
    """The process reads its bundle from the socket `control`, and ends when that socket is closed."""

    def __init__(self, launcher: Sequence[str]) -> None:
        self.control, theirs = socket.socketpair()
        with theirs:
            try:
                # In a session of its own, so that Ctrl-C reaches the harness alone.
                self.process = subprocess.Popen(
                    [*launcher, *BOOT],
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except OSError as error:
                self.control.close()
                raise SandboxError(f"The sandbox did not start: {error}") from error
        assert self.process.stderr
        self._errors = self.process.stderr
        os.set_blocking(self._errors.fileno(), False)

    def last_error(self) -> str:
        data = None if self._errors.closed else self._errors.read()
        return (data or b"").decode(errors="replace").strip().rpartition("\n")[2]

    def end(self) -> None:
        self.control.close()
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._errors.close()
