"""Packs the supervisor as bytecode for the image's Python, so that no sandbox spends time compiling it."""

import json
import pkgutil
import subprocess
from collections.abc import Sequence

from redcode.errors import SandboxError
from redcode.sandbox import inside
from redcode.text.files import packaged

PYTHON = ("/usr/bin/python3", "-I", "-S", "-B", "-c")
BOOT = (
    *PYTHON,
    "import marshal;r=open(0,'rb',0,closefd=False).read;n=int(r(8));b=b''\n"
    "while len(b)<n:b+=r(n-len(b)) or 1/0\n"
    "exec(*marshal.loads(b))",
)
"""The command that reads exactly the bundle from standard input, and runs it."""

_LOADER = """
import sys
class Importer:
    def find_spec(self, name, *_):
        return type(sys.__spec__)(name, self, is_package=True) if name.partition(".")[0] == "redcode" else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(modules.get(module.__name__.removeprefix("redcode.sandbox.inside."), ""), vars(module))
sys.meta_path.insert(0, Importer())
from redcode.sandbox.inside import forkserver
forkserver.main(filters)
"""
_COMPILER = """
import json, marshal, sys
sys.path.append("/usr/lib/python3/dist-packages")
loader, sources, on_disk = json.load(sys.stdin)
exec(sources.pop("syscalls"))
modules = {name: compile(source, name, "exec", optimize=2) for name, source in sources.items()}
bundle = marshal.dumps((compile(loader, "loader", "exec"), {"modules": modules, "filters": compile_filters(on_disk)}))
sys.stdout.buffer.write(b"%08d" % len(bundle) + bundle)
"""


def bundle_sources() -> list[str]:
    """Returns all of our code that a bundle depends on."""
    return [packaged("sandbox/bundle.py"), *_modules().values()]


def _modules() -> dict[str, str]:
    return {each.name: packaged(f"sandbox/inside/{each.name}.py") for each in pkgutil.iter_modules(inside.__path__)}


def build_bundle(launcher: Sequence[str], *, on_disk: bool) -> bytes:
    """`launcher` is a command that runs the arguments after it in the image."""
    request = json.dumps([_LOADER, _modules(), on_disk])
    try:
        done = subprocess.run([*launcher, *PYTHON, _COMPILER], input=request.encode(), capture_output=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxError(f"The sandbox did not start: {error}. Run `redcode doctor`.") from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-500:]
        raise SandboxError(f"The sandbox did not start: {cause}. Run `redcode doctor`.")
    return done.stdout
