"""Has bubblewrap build the namespaces that a fork server runs in.

Nothing that bubblewrap starts can ever gain a privilege, which would disable `su` and `sudo` among the sandbox's users.
So bubblewrap only holds the namespaces, and the server enters them from outside.
"""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from redcode.errors import SandboxError
from redcode.sandbox import ids

_NAMESPACES = ("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts")
_HOLDER = ("/usr/bin/sh", "-c", "echo; read _")


@dataclass(frozen=True, slots=True)
class Enclosure:
    launcher: list[str]
    """A command prefix that runs a program inside, as root of the user namespace and with no variables."""
    lifeline: int
    """Every process inside is killed once all copies of this descriptor are closed."""


@contextlib.contextmanager
def enclosed(options: Sequence[str]) -> Iterator[Enclosure]:
    """`options` are bubblewrap's, and build the file system. Raises SandboxError."""
    with contextlib.ExitStack() as ending:
        with ids.namespace() as as_root:
            told, telling = os.pipe()
            ending.callback(os.close, told)
            command = [
                *(*as_root, "bwrap", *_NAMESPACES, "--as-pid-1", "--new-session", "--clearenv", "--chdir", "/"),
                *("--info-fd", str(telling), *options, "--", *_HOLDER),
            ]
            pipe = subprocess.PIPE
            try:
                # In a session of its own, so that Ctrl-C reaches the harness alone.
                holder = ending.enter_context(
                    subprocess.Popen(
                        command,
                        stdin=pipe,
                        stdout=pipe,
                        stderr=pipe,
                        pass_fds=[telling],
                        cwd="/",
                        start_new_session=True,
                    )
                )
            finally:
                os.close(telling)
            assert holder.stdin
            assert holder.stdout
            assert holder.stderr
            ending.callback(_release, holder.stdin.fileno())
            has_started = holder.stdout.readline()
        if not has_started:
            cause = holder.stderr.read().decode(errors="replace").strip()[-500:] or "bubblewrap failed"
            raise SandboxError(f"The sandbox did not start: {cause}. Run `redcode doctor`.")
        pid = json.loads(os.read(told, 4096))["child-pid"]
        entering = ("--user", "--mount", "--pid", "--net", "--ipc", "--uts", "--root", "--wd", "--preserve-credentials")
        launcher = [*ids.unprivileged(), "nsenter", f"--target={pid}", *entering, "--", "/usr/bin/env", "-i"]
        yield Enclosure(launcher, holder.stdin.fileno())


def _release(lifeline: int) -> None:
    """Ends the holder, even if a fork of this process still has a copy of the lifeline."""
    with contextlib.suppress(BrokenPipeError):
        os.write(lifeline, b"\n")
