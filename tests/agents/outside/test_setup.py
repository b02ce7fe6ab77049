"""Settings and installations. Nothing here reaches a registry or starts an agent."""

import io
import os
import stat
import tarfile
from pathlib import Path

import pytest

from redcode.agents.outside import installation
from redcode.agents.outside.coding_agents import find_coding_agent
from redcode.errors import InputError, RedcodeError
from redcode.settings import GuardSettings
from tests.support.models import agent_with

MODEL = {"model": "openai/m", "base_url": "http://127.0.0.1:1/v1"}


@pytest.fixture(autouse=True)
def cache(open_folder, monkeypatch):
    monkeypatch.setenv("REDCODE_CACHE", str(open_folder / "cache"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"name": "codex"}, "needs a model"),
        ({"name": "codex", **MODEL}, "Run `redcode agents install codex`"),
        ({"name": "codex", "version": "git+https://a.example/b", **MODEL}, "not an exact version"),
        ({"name": "codex", "version": "../1.2", **MODEL}, "not an exact version"),
        ({"name": "codex", "permission_mode": "yolo", **MODEL}, "one of never, on-request"),
        ({"name": "codex", "temperature": 0, **MODEL}, "--temperature does not apply"),
        ({"name": "codex", "acp": "a", **MODEL}, "--agent codex and --agent-acp each name an agent"),
        ({"name": "tools", "config": ".", **MODEL}, "--agent-config does not apply"),
        ({"acp": "a"}, "--agent-acp needs a model"),
        ({"acp": "a {prompt}", **MODEL}, "through the protocol"),
        ({"acp": "a", "permission_mode": "auto", **MODEL}, "--permission-mode does not apply"),
        ({"name": "claude-code", **MODEL}, "anthropic/NAME"),
        ({"name": "tools", "command": "true"}, "each name an agent"),
        ({"name": "a:b", **MODEL}, "--model does not apply"),
        ({"command": "true", "guard": GuardSettings(name="rehearse")}, "on their way from its model"),
        ({"command": " "}, "--agent-cmd is empty"),
        ({"command": "echo 'a"}, "quotes"),
        ({"command": "sh -c 'echo {prompt}'"}, "a shell could run it"),
        ({"command": "bash -lc {prompt}"}, "a shell could run it"),
        ({"command": "true", "max_requests": 3}, "Add --model"),
        ({"command": "true", "episode_timeout": float("nan")}, "above 0"),
        ({"command": "true", "installation": "/no/such/folder"}, "not a directory"),
        ({"command": "true", "installation": str(Path.home())}, "home directory"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        agent_with(**settings)


def test_a_folder_with_a_way_out_is_refused(open_folder):
    os.mkfifo(open_folder / "pipe")
    with pytest.raises(InputError, match="leads out of the sandbox"):
        agent_with(command="true", installation=str(open_folder))


@pytest.fixture
def npm(open_folder, monkeypatch):
    """An `npm` that hands over an archive of the given members."""

    def serve(*members):
        with tarfile.open(open_folder / "served", "w:gz") as archive:
            for name, link in members:
                member = tarfile.TarInfo(name)
                member.mode, member.linkname = 0o4700, link
                member.type = tarfile.SYMTYPE if link else tarfile.REGTYPE
                archive.addfile(member, io.BytesIO())
        script = f'#!/bin/sh\n[ "$1 $2" = "pack --ignore-scripts" ] && cp {open_folder}/served a.tgz\n'
        (open_folder / "npm").write_text(script)
        (open_folder / "npm").chmod(0o755)
        monkeypatch.setenv("PATH", f"{open_folder}:/usr/bin:/bin")

    return serve


def test_a_copy_is_open_to_all_confined_to_its_folder_and_recorded(npm, open_folder):
    npm(("package/bin/opencode", ""), ("package/out", str(open_folder)), ("package/out/a", ""), ("package/../b", ""))
    umask = os.umask(0o077)
    try:
        home = find_coding_agent("opencode").install("1.2.3")
    finally:
        os.umask(umask)
    assert sorted(str(path.relative_to(home)) for path in home.rglob("*")) == ["bin", "bin/opencode", "out", "out/a"]
    assert sorted(os.listdir(open_folder)) == ["cache", "npm", "served"]
    program = home / "bin/opencode"
    assert {stat.S_IMODE(path.stat().st_mode) for path in (program, *program.parents[:6])} == {0o755}
    assert agent_with(name="opencode", version="1.2.3", **MODEL).version == "opencode 1.2.3, permission mode auto"


def test_a_failed_installation_leaves_nothing(npm):
    npm(("package/README.md", ""))
    with pytest.raises(RedcodeError, match="has no bin/opencode"):
        find_coding_agent("opencode").install("1.2.3")
    assert os.listdir(installation.home_of("opencode", "1.2.3").parent) == ["1.2.3.lock"]
