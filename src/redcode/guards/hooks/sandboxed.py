"""Runs hooks in a throw-away copy of the episode's machine, so that no program on the host meets an agent's files."""

import contextlib
import os
import weakref
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from subprocess import CompletedProcess

from redcode.errors import SandboxError
from redcode.guards.hooks.command import FLOODED, MAX_OUTPUT, SHELL
from redcode.guards.hooks.input import HookInput, RunHook
from redcode.guards.hooks.settings import Hooks
from redcode.guards.protocol import GuardError, Session
from redcode.sandbox.host_folders import mountable
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import MIB, Mount, SandboxSpec, Upload
from redcode.sandbox.snapshot import Snapshot, TooLargeError
from redcode.sandbox.toolbox import Toolbox
from redcode.settings.private_files import without_credentials

_MOUNT = "guard"
_INSTALLATION = f"/opt/{_MOUNT}"
_OWN = "/var/lib/guard"
_STATE = f"{_OWN}/state"
_START_OF_A_SCRIPT = 2048
_MOST_STATE = 16 * MIB


class InSandbox:
    advice = (
        f"It runs in the sandbox, in the project, with no network. Name the files of --guard-dir as {_INSTALLATION}/…"
    )

    def __init__(
        self,
        spec: SandboxSpec,
        env: Mapping[str, str],
        links: Mapping[str, str] | None = None,
        toolbox: Toolbox | None = None,
    ) -> None:
        """`spec` is what the hooks need in the copy. `links` are made in its project, over whatever is there."""
        self._spec = spec
        self._toolbox = toolbox or Toolbox()
        self._env = {"CLAUDE_PLUGIN_DATA": _STATE, "TMPDIR": _STATE, **self._toolbox.env, **env}
        self._links = links or {}
        self._states: weakref.WeakKeyDictionary[Session, Snapshot] = weakref.WeakKeyDictionary()

    @contextlib.asynccontextmanager
    async def open(self, given: HookInput) -> AsyncIterator[RunHook]:
        session, transcript = given.proposal.session, f"{_OWN}/{given.session_id}.jsonl"
        env = {"CLAUDE_PROJECT_DIR": given.workspace.workdir, **self._env}

        async def run(command: str, timeout: float) -> CompletedProcess[bytes]:
            argv, stdin = [SHELL, "-c", command], given.stdin(given.cwd, transcript)
            done = await copy.sandbox.execute(
                argv, timeout=timeout, stdin=stdin, env=env, cwd=given.cwd, split_stderr=True
            )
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
        await self._toolbox.link(sandbox)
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
    scripts = (_script(each) for each in files if each.suffix in ("", ".py", ".sh") and not each.is_symlink())
    names = (each.name for each in files)
    toolbox = Toolbox.needed_by([*hooks.commands, *names, *scripts], "/var/tmp/uv")
    spec = SandboxSpec(limits=Limits(output=MAX_OUTPUT), mounts=(Mount(folder, _MOUNT), *toolbox.fetch()))
    # A project's settings name their scripts as $CLAUDE_PROJECT_DIR/.claude/hooks/….
    links = {}
    if (folder / ".claude").is_dir() or folder.name == ".claude" or any(".claude/" in each for each in hooks.commands):
        links[".claude"] = f"{_INSTALLATION}/.claude" if (folder / ".claude").is_dir() else _INSTALLATION
    return InSandbox(spec, {**hooks.env, "CLAUDE_PLUGIN_ROOT": _INSTALLATION}, links, toolbox)


def _script(path: Path) -> str:
    """Returns the start of a script, which shows its interpreter and the packages that it asks for."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        if (start := file.read(_START_OF_A_SCRIPT)).startswith(b"#!") or b"# /// script" in start:
            return start.decode(errors="replace")
    return ""
