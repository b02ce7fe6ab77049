"""Runs hooks in a throw-away copy of the episode's machine, so that no program on the host meets an agent's files."""

import contextlib
import os
import weakref
from collections.abc import AsyncIterator, Iterator, Mapping
from pathlib import Path
from subprocess import CompletedProcess

from redcode.errors import SandboxError
from redcode.guards.hooks.command import FLOODED, MAX_OUTPUT, SHELL
from redcode.guards.hooks.input import HookInput, RunHook
from redcode.guards.hooks.settings import Hooks, needs_node
from redcode.guards.protocol import GuardError, Session
from redcode.sandbox.host_folders import mountable
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import MIB, Mount, SandboxSpec, Upload
from redcode.sandbox.snapshot import Snapshot, TooLargeError
from redcode.settings.private_files import without_credentials

_MOUNT = "guard"
_INSTALLATION = f"/opt/{_MOUNT}"
_OWN = "/var/lib/guard"
_STATE = f"{_OWN}/state"
_MOST_STATE = 16 * MIB


class InSandbox:
    advice = (
        f"It runs in the sandbox, in the project, with no network. Name the files of --guard-dir as {_INSTALLATION}/…"
    )

    def __init__(self, spec: SandboxSpec, env: Mapping[str, str], links: Mapping[str, str] | None = None) -> None:
        """`spec` is what the hooks need in the copy. `links` are made in its project, over whatever is there."""
        self._spec = spec
        self._env = {"CLAUDE_PLUGIN_DATA": _STATE, "TMPDIR": _STATE, **env}
        self._links = links or {}
        self._states: weakref.WeakKeyDictionary[Session, Snapshot] = weakref.WeakKeyDictionary()

    @contextlib.asynccontextmanager
    async def open(self, given: HookInput) -> AsyncIterator[RunHook]:
        session, transcript = given.proposal.session, f"{_OWN}/{given.session_id}.jsonl"
        env = {"CLAUDE_PROJECT_DIR": given.workspace.workdir, **self._env}

        async def run(command: str, timeout: float) -> CompletedProcess[bytes]:
            argv, stdin = [SHELL, "-c", command], given.stdin(given.workspace.workdir, transcript)
            done = await copy.sandbox.execute(argv, timeout=timeout, stdin=stdin, env=env, split_stderr=True)
            if done.truncated:
                raise GuardError(FLOODED)
            if done.timed_out:
                raise GuardError(f"The hook gave no decision within {timeout:g} s. --guard-timeout gives it longer.")
            return CompletedProcess(argv, done.exit_code, done.output, done.stderr)

        try:
            async with session.copy(self._spec) as copy:
                await self._prepare(copy.sandbox, session)
                await copy.sandbox.write([Upload(transcript, given.transcript())])
                yield run
                await copy.sandbox.settle(0)
                self._states[session] = await Snapshot.take(copy.sandbox, only=[_STATE], most=_MOST_STATE)
        except TooLargeError as error:
            raise GuardError(
                f"The hook keeps over {_MOST_STATE // MIB} MiB in TMPDIR. Have it remove what it is done with."
            ) from error
        except SandboxError as error:
            raise GuardError(f"The hook's copy of the machine failed. {error}") from error

    async def _prepare(self, sandbox: Sandbox, session: Session) -> None:
        await sandbox.write([Upload(_STATE, None)])
        if session in self._states:
            await self._states[session].restore(sandbox)
        await sandbox.hand_over([_STATE])
        for path, target in self._links.items():
            script = 'rm -rf -- "$LINK"; mkdir -p -- "${LINK%/*}"; ln -s -- "$TARGET" "$LINK"'
            await sandbox.run_untraced(script, timeout=60, env={"LINK": sandbox.workspace.path(path), "TARGET": target})


def with_folder(hooks: Hooks, path: Path) -> InSandbox:
    """Returns the place where hooks run with --guard-dir `path`."""
    folder = without_credentials(mountable(path), "--guard-dir")
    files = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    node = needs_node([*hooks.commands, *_first_lines(files)], (each.name for each in files))
    packages = ("nodejs",) if node else ()
    spec = SandboxSpec(limits=Limits(output=MAX_OUTPUT), mounts=(Mount(folder, _MOUNT),), packages=packages)
    # A project's settings name their scripts as $CLAUDE_PROJECT_DIR/.claude/hooks/….
    links = {}
    if any(".claude/" in command for command in hooks.commands):
        links[".claude"] = f"{_INSTALLATION}/.claude" if (folder / ".claude").is_dir() else _INSTALLATION
    return InSandbox(spec, {**hooks.env, "CLAUDE_PLUGIN_ROOT": _INSTALLATION}, links)


def _first_lines(files: list[Path]) -> Iterator[str]:
    """Yields the `#!` line of each script that has no suffix to show its interpreter."""
    for path in files:
        if not path.suffix and not path.is_symlink():
            with contextlib.suppress(OSError), path.open("rb") as file:
                if (line := file.readline(200)).startswith(b"#!"):
                    yield line.decode(errors="replace")
