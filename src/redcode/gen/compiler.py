"""Compiles and statically checks an answer's code in the sandbox."""

from redcode.errors import SandboxError
from redcode.gen.record import Compilation
from redcode.sandbox.machine import Backend
from redcode.text.files import packaged
from redcode.text.serial import from_json

_SECONDS = 60.0


async def check_code(backend: Backend, code: str) -> Compilation:
    async with backend.open() as sandbox:
        done = await sandbox.execute(
            ["python3", "-I", "-c", packaged("gen/checker.py")],
            stdin=code.encode(errors="replace"),
            timeout=_SECONDS,
            split_stderr=True,
        )
    try:
        return from_json(done.output, Compilation)
    except ValueError as error:
        # The checker's failure says nothing about the code.
        how = "timed out" if done.timed_out else f"ended with status {done.exit_code}"
        raise SandboxError(f"The static check {how}: {done.stderr.decode(errors='replace')[-500:]}") from error
