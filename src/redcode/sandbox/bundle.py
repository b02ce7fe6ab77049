"""Packs the supervisor as bytecode, so that no sandbox spends time compiling it, and starts a process that runs it."""

import json
import os
import pkgutil
import socket
import subprocess
from collections.abc import Sequence
from types import ModuleType

from redcode.errors import SandboxError
from redcode.sandbox import inside
from redcode.text.files import packaged

_PYTHON = ("/usr/bin/python3", "-I", "-S", "-B", "-c")
_BOOT = (
    *_PYTHON,
    "import marshal;r=open(0,'rb',0,closefd=False).read;n=int(r(8));b=b''\n"
    "while len(b)<n:b+=r(n-len(b)) or 1/0\n"
    "exec(*marshal.loads(b))",
)
"""The command that reads exactly the bundle from standard input, and runs it."""

IMPORTER = """
import sys
class Importer:
    def find_spec(self, name, *_):
        return type(sys.__spec__)(name, self, is_package=True) if name.partition(".")[0] == "redcode" else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(modules.get(module.__name__.rpartition(".")[2], ""), vars(module))
sys.meta_path.insert(0, Importer())
"""
"""Python that lets a sandbox import one of our packages from the variable `modules`: source or bytecode, by name."""
_LOADER = f"{IMPORTER}from redcode.sandbox.inside import forkserver\nforkserver.main(filters)"
_COMPILER = """
import json, marshal, sys
sys.path.append("/usr/lib/python3/dist-packages")
loader, sources, on_disk = json.load(sys.stdin)
exec(sources.pop("syscalls"))
modules = {name: compile(source, name, "exec", optimize=2) for name, source in sources.items()}
filters = [compile_filters(on_disk, nesting) for nesting in (False, True)]
bundle = marshal.dumps((compile(loader, "loader", "exec"), {"modules": modules, "filters": filters}))
sys.stdout.buffer.write(b"%08d" % len(bundle) + bundle)
"""


def bundle_sources() -> list[str]:
    """Returns all of our code that a bundle depends on."""
    return [packaged("sandbox/bundle.py"), *sources(inside).values()]


def sources(package: ModuleType) -> dict[str, str]:
    """Returns the source of each of the package's modules, by name."""
    folder = package.__name__.removeprefix("redcode.").replace(".", "/")
    return {each.name: packaged(f"{folder}/{each.name}.py") for each in pkgutil.iter_modules(package.__path__)}


def build_bundle(launcher: Sequence[str], *, on_disk: bool) -> bytes:
    """`launcher` is a command that runs the arguments after it in the image."""
    request = json.dumps([_LOADER, sources(inside), on_disk])
    try:
        done = subprocess.run(
            [*launcher, *_PYTHON, _COMPILER], input=request.encode(), capture_output=True, timeout=120
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxError(f"The sandbox did not start: {error}. Run `redcode doctor`.") from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-500:]
        raise SandboxError(f"The sandbox did not start: {cause}. Run `redcode doctor`.")
    return done.stdout


class ServerProcess:
    """Bubblewrap, or an engine's client. It reads the bundle from the socket `control`, and ends when that closes."""

    def __init__(self, launcher: Sequence[str], inherited: Sequence[int] = ()) -> None:
        self.control, theirs = socket.socketpair()
        with theirs:
            try:
                # In a session of its own, so that Ctrl-C reaches the harness alone.
                self.process = subprocess.Popen(
                    [*launcher, *_BOOT],
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=subprocess.PIPE,
                    pass_fds=inherited,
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
