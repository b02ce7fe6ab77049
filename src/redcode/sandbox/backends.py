"""Chooses a back end. None is handed out before its isolation is proven."""

from redcode.errors import InputError, SandboxError
from redcode.sandbox.bwrap import Bubblewrap
from redcode.sandbox.image import ensure_image
from redcode.sandbox.probe import prove_isolation
from redcode.sandbox.protocol import Backend
from redcode.sandbox.requirements import examine_host


async def open_backend(name: str = "auto", *, runtime: str | None = None) -> Backend:
    if name not in ("auto", "bwrap"):
        raise InputError(f"Unknown sandbox {name!r}. Choose auto or bwrap.")
    if runtime:
        raise InputError("--runtime is for container engines.")
    for diagnosis in examine_host():
        if diagnosis.cure:
            raise SandboxError(f"No sandbox: {diagnosis.subject}: {diagnosis.finding}. {diagnosis.cure}")
    backend = Bubblewrap(ensure_image())
    await prove_isolation(backend)
    return backend
