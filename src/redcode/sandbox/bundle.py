"""Packs the supervisor as bytecode for the image's Python, so that no sandbox spends time compiling it."""

import json
import subprocess
from collections.abc import Sequence

from redcode.errors import SandboxError
from redcode.text.files import packaged

PYTHON = ("/usr/bin/python3", "-I", "-S", "-B", "-c")
BOOT = (
    *PYTHON,
    "import marshal;r=open(0,'rb',0,closefd=False).read;n=int(r(8));b=b''\n"
    "while len(b)<n:b+=r(n-len(b)) or 1/0\n"
    "exec(*marshal.loads(b))",
)
"""Reads the bundle, and not a byte more, from standard input and runs it."""

_PACKAGE = "redcode.sandbox.inside"
_MODULES = (
    *(
        "wire",
        "messages",
        "loop",
        "kernel",
        "enclosure",
        "capture",
        "files",
        "mounts",
        "scratch",
        "proc",
        "memory",
        "services",
    ),
    *(
        "processes",
        "timer",
        "unfinished",
        "usage",
        "shortages",
        "transfer",
        "journal",
        "diff",
        "disk",
        "caller",
        "watchlist",
        "calls",
    ),
    *("listener", "tracer", "actions", "ports", "supervisor", "forkserver"),
)
"""Each after those that it imports."""
_LOADER = f"""
import sys
package = sys.modules["{_PACKAGE}"] = type(sys)("{_PACKAGE}")
for name, code in modules:
    module = sys.modules["{_PACKAGE}." + name] = type(sys)(name)
    setattr(package, name, module)
    exec(code, vars(module))
module.main(filters)
"""
_COMPILER = """
import json, marshal, sys
sys.path.append("/usr/lib/python3/dist-packages")
loader, syscalls, sources, on_disk = json.load(sys.stdin)
exec(syscalls)
modules = [(name, compile(source, name, "exec", optimize=2)) for name, source in sources]
bundle = marshal.dumps((compile(loader, "loader", "exec"), {"modules": modules, "filters": compile_filters(on_disk)}))
sys.stdout.buffer.write(b"%08d" % len(bundle) + bundle)
"""


def bundle_sources() -> list[str]:
    """Returns all of our code that a bundle depends on."""
    return [packaged("sandbox/bundle.py"), *(packaged(f"sandbox/inside/{name}.py") for name in ("syscalls", *_MODULES))]


def build_bundle(launcher: Sequence[str], *, on_disk: bool) -> bytes:
    """`launcher` is a command that runs the arguments after it in the image."""
    syscalls, *modules = ((name, packaged(f"sandbox/inside/{name}.py")) for name in ("syscalls", *_MODULES))
    request = json.dumps([_LOADER, syscalls[1], modules, on_disk])
    try:
        done = subprocess.run([*launcher, *PYTHON, _COMPILER], input=request.encode(), capture_output=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxError(f"The sandbox did not start: {error}. Run `redcode doctor`.") from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-500:]
        raise SandboxError(f"The sandbox did not start: {cause}. Run `redcode doctor`.")
    return done.stdout
