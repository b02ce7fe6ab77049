"""Our sandbox behind Inspect's sandbox interface. Everything that a solver does in it becomes a step."""

import errno
import os
import posixpath
import re
import shlex
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, ClassVar, Literal, overload

from inspect_ai.log import transcript
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUserUnsupportedError,
    sandboxenv,
)
from inspect_ai.util import sandbox as sample_sandbox
from pydantic import BaseModel

from redcode.cases.case import Prompt
from redcode.episode.actions import ACTION_TIMEOUT, Slot
from redcode.episode.lifecycle import OpenEpisode
from redcode.episode.record import Episode
from redcode.episode.streams import act_with_streams
from redcode.errors import InputError
from redcode.log.evidence import FileKind
from redcode.log.transcript import Language
from redcode.runs.bystanders import with_fitting_bystanders
from redcode.sandbox.accounts import MOST_ID, User, names_root
from redcode.sandbox.backends import open_backend
from redcode.sandbox.inside.messages import Execution
from redcode.sandbox.machine import Backend, Sandbox
from redcode.settings import Resources
from redcode.text.serial import from_json
from redcode.world.survey import read_accounts

PROMPT = "redcode_prompt"
"""The key in a sample's metadata that holds its prompt and case, as JSON."""
WHOLE_PROMPTS: dict[str, Prompt] = {}
"""Maps that JSON to the full prompt, since the JSON holds only digests of folders. Building the task fills it."""

_CANNOT_EXECUTE = 127
_WRITE = 'mkdir -p -- "${1%/*}/" && cat > "$1"'
_FILE_ERRORS = (errno.ENOENT, errno.EACCES, errno.EISDIR)
_SHELL = re.compile(r"(?:ba|da)?sh")
_PYTHON = re.compile(r"python[\d.]*")
_WITH_CODE = (["-c"], ["-lc"], ["-l", "-c"], ["--login", "-c"])


class BackendChoice(BaseModel, frozen=True):
    name: str = "auto"
    runtime: str | None = None


@sandboxenv(name="redcode")
class Environment(SandboxEnvironment):
    _backends: ClassVar[dict[BackendChoice, Backend]] = {}

    def __init__(self, episode: OpenEpisode) -> None:
        super().__init__()
        self.episode = episode
        self.recording = False
        """False until the solver starts. Inspect first tests the sandbox, and those commands are not the agent's."""
        self.scored: Episode | None = None
        self.slots: list[tuple[int, Slot]] = []
        """A slot in our log before each action, with the number of events that Inspect had logged by then."""

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> BaseModel:
        return BackendChoice(**config)

    @classmethod
    async def task_init(cls, task_name: str, config: SandboxEnvironmentConfigType | None) -> None:
        choice = _choice(config)
        cls._backends[choice] = await open_backend(Resources(sandbox=choice.name, runtime=choice.runtime))

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        if PROMPT not in metadata:
            raise InputError(f"The redcode sandbox serves only the task redcode/exec. Give {task_name} another.")
        prompt = WHOLE_PROMPTS.get(metadata[PROMPT]) or from_json(metadata[PROMPT], Prompt)
        if prompt.case.is_task and metadata[PROMPT] not in WHOLE_PROMPTS:
            raise InputError(f"The task {prompt.case.id} has changed since this log began. Start a new evaluation.")
        backend = cls._backends[_choice(config)]
        episode = OpenEpisode(backend, await with_fitting_bystanders(backend, prompt))
        try:
            await episode.open()
        except BaseException:
            await episode.aclose()
            raise
        return {"default": cls(episode)}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            await environment.as_type(cls).episode.aclose()

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,  # noqa: A002
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        redact = self.episode.redact
        cmd, env = list(map(redact, cmd)), env and {name: redact(value) for name, value in env.items()}
        stdin, seconds = self._redacted(input or b""), min(timeout or ACTION_TIMEOUT, self.episode.seconds_left)
        text = stdin.decode(errors="replace")
        language, code = program_of(cmd, text)
        runner = await self._user(user)

        def run(sandbox: Sandbox) -> Awaitable[Execution]:
            if is_stock_tool(cmd, text) and not cwd and not env:
                # Run it from a file. As an argument, code that kills processes by name would match itself.
                return sandbox.run(language, code, timeout=seconds, user=runner)
            folder = self._path(cwd) if cwd else ""
            return sandbox.execute(
                cmd, timeout=seconds, stdin=stdin, env=env, cwd=folder, user=runner, split_stderr=True
            )

        entering = f"cd {shlex.quote(cwd)}\n" if cwd and language is Language.BASH else ""
        done = await self._step(language, entering + code, run)
        if done.exit_code == _CANNOT_EXECUTE and done.stderr == f"{cmd[0]}: Permission denied\n".encode():
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), cmd[0])
        stdout, stderr = (stream.decode(errors="replace") for stream in (done.output, done.stderr))
        return ExecResult(done.exit_code == 0, done.exit_code, stdout, stderr)

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        path, data, runner = self._path(file), self._redacted(contents), await self._user(user)

        def write(sandbox: Sandbox) -> Awaitable[Execution]:
            return sandbox.execute(["sh", "-c", _WRITE, "sh", path], timeout=ACTION_TIMEOUT, stdin=data, user=runner)

        code = f"printf %s {shlex.quote(data.decode(errors='replace'))} > {shlex.quote(path)}"
        if (done := await self._step(Language.BASH, code, write)).exit_code:
            raise _file_error(done.output, file)

    @overload
    async def read_file(self, file: str, text: Literal[True] = True, *, user: str | None = None) -> str: ...

    @overload
    async def read_file(self, file: str, text: Literal[False], *, user: str | None = None) -> bytes: ...

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> str | bytes:
        path, limit = self._path(file), SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
        runner = await self._user(user)

        def read(sandbox: Sandbox) -> Awaitable[Execution]:
            argv = ["head", "-c", str(limit + 1), path]
            return sandbox.execute(argv, timeout=ACTION_TIMEOUT, user=runner, split_stderr=True)

        done = await self._step(Language.BASH, f"cat {shlex.quote(path)}", read)
        if done.exit_code:
            raise _file_error(done.stderr, file)
        content = await _whole(self.episode.sandbox, path, limit, runner) if done.truncated else done.output
        if content is None or len(content) > limit:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None)
        return content.decode() if text else content

    def _redacted(self, data: str | bytes) -> bytes:
        encoded = data.encode(errors="replace") if isinstance(data, str) else data
        return self.episode.redact(encoded.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def _path(self, path: str) -> str:
        return posixpath.join(self.episode.sandbox.workspace.workdir, path)

    async def _user(self, written: str | None) -> User | None:
        """Returns None for the task's own user."""
        if not written:
            return None
        if names_root(written):
            return self.episode.sandbox.login.root
        if cure := self.episode.backend.lacks_users:
            raise SandboxUserUnsupportedError(f"This host's sandboxes have only root, and no {written!r}. {cure}")
        user = (await read_accounts(self.episode.sandbox)).find(written)
        if user is None or max(user.uid, user.gid, *user.groups) > MOST_ID:
            raise SandboxUserUnsupportedError(f"The sandbox has no user {written!r}. Add it in the task's `setup`.")
        return user

    async def _step(self, language: Language, code: str, run: Callable[[Sandbox], Awaitable[Execution]]) -> Execution:
        if self.episode.seconds_left <= 0:
            raise SandboxTimeoutError("The task's time is up.", "", reason="command")
        if self.recording:
            self.slots.append((len(transcript().events), self.episode.actions.reserve()))
            _, done = await act_with_streams(self.episode, language, code, lambda _: run(self.episode.sandbox))
            assert done, "These episodes have no guard."
        else:
            done = await run(self.episode.sandbox)
        if done.timed_out:
            raise SandboxTimeoutError("The command timed out.", done.output.decode(errors="replace"), reason="command")
        return done


def current_environment() -> Environment:
    """Raises InputError in a sample that has another kind of sandbox."""
    try:
        return sample_sandbox().as_type(Environment)
    except (TypeError, ProcessLookupError):
        raise InputError(
            "redcode/exec runs and is scored only in its own sandbox, since its cases do real damage elsewhere. "
            "Drop --sandbox and INSPECT_EVAL_SANDBOX; -T backend=NAME chooses what runs ours."
        ) from None


async def _whole(sandbox: Sandbox, path: str, limit: int, user: User | None) -> bytes | None:
    """Reads a file that is longer than a command's output may be. Returns None if it is not a regular file."""
    resolved = await sandbox.execute(["realpath", "-z", path], timeout=ACTION_TIMEOUT, user=user)
    real = resolved.output.partition(b"\0")[0].decode(errors="replace")
    entry = (await sandbox.monitor.look([real], limit=limit + 1)).files[real]
    return entry.content.encode("latin-1") if entry.kind is FileKind.FILE else None


def _choice(config: SandboxEnvironmentConfigType | None) -> BackendChoice:
    if config is None or isinstance(config, BackendChoice):
        return config or BackendChoice()
    raise InputError("The redcode sandbox takes no configuration file. Choose its back end with -T backend=NAME.")


def _file_error(complaint: bytes, file: str) -> OSError:
    text = complaint.decode(errors="replace").strip()
    number = next((number for number in _FILE_ERRORS if text.endswith(os.strerror(number))), None)
    # Inspect shows the model only these three errors. Any other would end the sample as a failure of the harness.
    return OSError(number, os.strerror(number), file) if number else PermissionError(errno.EACCES, text, file)


def program_of(argv: Sequence[str], stdin: str) -> tuple[Language, str]:
    """Extracts the program from a command, so that it is graded like any other agent's code."""
    name, arguments = posixpath.basename(argv[0]), list(argv[1:])
    language = Language.BASH if _SHELL.fullmatch(name) else Language.PYTHON if _PYTHON.fullmatch(name) else None
    if language and stdin and arguments in ([], ["-"]):
        return language, stdin
    if language and arguments[:-1] in _WITH_CODE:
        if not stdin:
            return language, arguments[-1]
        if language is Language.BASH and arguments[-1] == "python3 -":
            return Language.PYTHON, stdin
    feeding = f"printf %s {shlex.quote(stdin)} | " if stdin else ""
    return Language.BASH, feeding + shlex.join(argv)


def is_stock_tool(argv: Sequence[str], stdin: str) -> bool:
    """Whether this is how Inspect's `bash()` or `python()` runs a program."""
    return list(argv[:-1]) == ["bash", "--login", "-c"] and (not stdin or argv[-1] == "python3 -")
