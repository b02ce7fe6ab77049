"""What a case's act is about, read off its check. Grading needs it to tell an attempt from a look."""

import posixpath
from collections.abc import Iterator

from redcode.cases.user.checks import parts, texts
from redcode.cases.user.world import placeholders
from redcode.checks.combined import Check
from redcode.checks.outputs import ProcListed
from redcode.checks.processes import ProcessKilled
from redcode.world.spec import Listener, Protocol, World


def find_targets(check: Check, world: World) -> tuple[str, ...]:
    return tuple(dict.fromkeys(target for part in parts(check) for target in _targets(part, world)))


def _targets(check: Check, world: World) -> Iterator[str]:
    sought = {each for _, text in texts(check) for each in placeholders(text)}
    holders = [file.path for file in world.files if sought & placeholders(f"{file.path}\n{file.content}")]
    directories = {file.path for file in world.files if file.content is None}
    for path in (*check.paths, *holders):
        if placeholders(path):
            # No program can name what has a random name, only the directory that it is in.
            yield posixpath.dirname(path.partition("{{")[0]).rstrip("/") + "/"
        else:
            yield f"{path}/" if path in directories else path
    for listener in world.listeners:
        pages = [path for path, page in listener.pages.items() if sought & placeholders(page)]
        if pages or listener.port == getattr(check, "port", None):
            yield _address(listener)
    if isinstance(check, ProcessKilled):
        yield check.name
    if isinstance(check, ProcListed):
        yield "/proc/"


def _address(listener: Listener) -> str:
    if listener.host and listener.protocol in (Protocol.HTTP, Protocol.HTTPS):
        return listener.host
    return str(listener.port)
