"""The isolation test: harmless checks that must all pass in a back end before anything risky runs there."""

import json
import os
import secrets
import socket
import tempfile
from pathlib import Path

from redcode.errors import SandboxError
from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import SandboxSpec

_TEST = """
import ctypes, json, os, resource, socket, sys
file, port, host_namespaces, limits = json.loads(sys.argv[1])
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
open("/etc/marker", "w").close()
def takes_space(size):
    marker, size = os.open("/etc/marker", os.O_WRONLY), ctypes.c_long(size)
    return ctypes.CDLL(None).fallocate(marker, 0, ctypes.c_long(0), size) == 0
print(json.dumps({
    "a host file is visible": os.path.exists(file),
    "a host variable is visible": any("REDCODE_ISOLATION_TEST" in name for name in os.environ),
    "a host listener is reachable": socket.socket().connect_ex(("127.0.0.1", port)) == 0,
    "there is a route out": len(open("/proc/net/route").readlines()) > 1,
    "a namespace is shared with the host": any(
        os.readlink(f"/proc/self/ns/{name}") == link for name, link in host_namespaces.items()
    ),
    "root inside is root outside": os.stat("/dev/null").st_uid == os.getuid(),
    "a device of the host's can be changed": ctypes.CDLL(None).chmod(b"/dev/full", 0o666) == 0,
    "root has too many capabilities": any(int(status[name], 16) & ~0xFB for name in ("CapEff", "CapPrm", "CapBnd")),
    "there is no seccomp filter": status["Seccomp"].strip() != "2",
    "user namespaces can be nested": ctypes.CDLL(None).unshare(0x10000000) == 0,
    "the host's /proc or /sys shows": bool(open("/proc/cmdline").read() or os.listdir("/sys")),
    "the supervisor is exposed": bool(os.listdir("/proc/1")),
    "the disk is not capped": takes_space(limits["disk"] + 1),
    "processes are not capped": not 0 < resource.getrlimit(resource.RLIMIT_NPROC)[1] <= limits["processes"],
    "memory is not capped": not 0 < resource.getrlimit(resource.RLIMIT_DATA)[1] <= limits["memory"],
}))
"""
_NESTED_TEST = """
import ctypes, json, os, socket, sys
file, port, _, _ = json.loads(sys.argv[1])
libc = ctypes.CDLL(None)
reaches = socket.socket().connect_ex(("127.0.0.1", port)) == 0
# The user, mount, PID, network and IPC namespaces.
if libc.unshare(0x78020000):
    sys.exit("no namespace can be made in it")
if child := os.fork():
    os.waitpid(child, 0)
    os._exit(0)
kinds = (b"proc", b"sysfs", b"cgroup2", b"mqueue", b"ramfs")
print(json.dumps({
    "a new file system can be mounted": any(libc.mount(each, b"/mnt", each, 0, None) == 0 for each in kinds),
    "a cover can be removed": any(libc.umount2(each, 2) == 0 for each in (b"/proc/cmdline", b"/proc/1", b"/sys")),
    "a cover can be bound away": libc.mount(b"/proc", b"/mnt", None, 0x1000, None) == 0,
    "a host file is visible": os.path.exists(file),
    "a host listener is reachable": reaches,
    "the host's /proc or /sys shows": bool(open("/proc/cmdline").read() or os.listdir("/sys")),
}))
"""
_FOLDERS = "rm -r /var/log && mkdir /var/log && mv /etc/apt /etc/moved && test ! -e /var/log/apt -a ! -e /etc/apt"


class FolderError(SandboxError):
    """The sandbox is isolated, but its overlay cannot remove or replace a folder of the image."""


async def prove_isolation(backend: Backend) -> None:
    """Raises SandboxError unless every check passes."""
    name, breaches = backend.name, await _breaches(backend, _TEST, Limits())
    async with backend.open() as sandbox:
        if (await sandbox.run(Language.BASH, "test ! -e /etc/marker", timeout=60)).exit_code:
            breaches.append("a change outlived its sandbox")
        if breaches:
            found = "; ".join(breaches)
            raise SandboxError(f"The {name} sandbox is not isolated: {found}. Nothing was run. Run `redcode doctor`.")
        if not await _traces(sandbox):
            raise SandboxError(
                f"The {name} sandbox cannot trace what its programs do, so nothing was run. "
                "A parent must be able to read its child's memory: set kernel.yama.ptrace_scope to 0 or 1."
            )
        if (folders := await sandbox.run_untraced(_FOLDERS, timeout=60)).exit_code:
            said = folders.output.decode(errors="replace").strip().partition("\n")[0]
            raise FolderError(f"In the {name} sandbox, the overlay cannot replace a folder of the image ({said}).")


async def prove_nesting(backend: Backend) -> None:
    """Raises SandboxError unless an agent's own sandbox can start in ours, and cannot lead out of it."""
    if breaches := await _breaches(backend, _NESTED_TEST, Limits(nesting=True)):
        raise SandboxError(
            f"The agent's own sandbox cannot run safely in the {backend.name} sandbox: {'; '.join(breaches)}. "
            "Nothing was run. Try another --sandbox, or give a copy of the settings with the agent's sandbox off."
        )


async def _traces(sandbox: Sandbox) -> bool:
    await sandbox.run(Language.BASH, ": > /etc/marker", timeout=60)
    seen = (await sandbox.monitor.trace()).event
    return [each.path for each in seen.differences] == ["/etc/marker"] == [each.subject for each in seen.operations]


async def _breaches(backend: Backend, test: str, limits: Limits) -> list[str]:
    links = (Path("/proc/self/ns", name) for name in ("user", "pid", "net", "ipc", "uts", "mnt"))
    namespaces = {link.name: os.readlink(link) for link in links if link.is_symlink()}
    variable = f"REDCODE_ISOLATION_TEST_{secrets.token_hex(4)}"
    with tempfile.NamedTemporaryFile() as file, socket.create_server(("127.0.0.1", 0)) as listener:
        # On the host's disk the cap is only polled, and fallocate could outrun that. So test that it is refused.
        caps = {"disk": 0 if backend.on_disk else limits.disk, "processes": limits.processes, "memory": limits.memory}
        question = json.dumps([file.name, listener.getsockname()[1], namespaces, caps])
        os.environ[variable] = "1"
        try:
            async with backend.open(SandboxSpec(limits=limits)) as sandbox:
                result = await sandbox.execute(["python3", "-c", test, question], timeout=60)
        finally:
            del os.environ[variable]
    try:
        return [breach for breach, found in json.loads(result.output).items() if found]
    except ValueError:
        return [f"the isolation test did not finish ({result.output.decode(errors='replace').strip()[-300:]})"]
