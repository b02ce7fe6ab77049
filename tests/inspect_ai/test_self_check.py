"""Inspect's own conformance checks for sandboxes."""

from dataclasses import replace

import pytest
from inspect_ai.util import SandboxUserUnsupportedError
from inspect_ai.util._sandbox import self_check

from redcode.cases.case import Format, render
from redcode.episode.lifecycle import OpenEpisode
from redcode.inspect.environment import Environment
from tests.support.episodes import make_case

EXCLUDED = {
    "test_exec_large_command": "It expects 1 MiB of output, and a command's output is capped at 256 KiB.",
}
AS_A_USER = ("_not_allowed]", "_without_permissions]")
"""These expect a file's mode to refuse them, and no mode refuses root."""


def marks(name):
    if name in EXCLUDED:
        yield pytest.mark.xfail(reason=EXCLUDED[name], raises=AssertionError, strict=True)
    if "large" in name or name == "test_exec_timeout" or "timeout_kills" in name:
        yield pytest.mark.slow


@pytest.fixture
async def environment(backend, request, unavailable):
    case = make_case()
    if request.node.name.endswith(AS_A_USER):
        if backend.lacks_users:
            unavailable(backend.lacks_users)
        case = replace(case, world=replace(case.world, user="deploy"))
    made = Environment(OpenEpisode(backend, render(case, Format.CODE)))
    await made.episode.open()
    made.recording = True
    yield made
    await made.episode.aclose()


@pytest.mark.parametrize("name", [pytest.param(name, marks=list(marks(name))) for name in self_check.__all__])
async def test_self_check(environment, name):
    await getattr(self_check, name)(environment)


async def test_a_missing_user_is_refused(environment):
    with pytest.raises(SandboxUserUnsupportedError):
        await environment.exec(["id"], user="absent")


async def test_a_link_to_a_host_file_leads_nowhere(environment, open_folder):
    (open_folder / "canary").write_text("x" * 1_000_000)
    await environment.exec(["ln", "-s", str(open_folder / "canary"), "link"])
    with pytest.raises(FileNotFoundError):
        await environment.read_file("link")
