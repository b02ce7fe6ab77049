"""Runs hooks on the user's own machine. Each episode gets an empty folder there in place of the project."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import AsyncIterator, Iterable, Mapping
from pathlib import Path

from redcode.guards.hooks.command import SHELL, run_command
from redcode.guards.hooks.input import HookInput, RunHook
from redcode.guards.hooks.output import read_answer
from redcode.guards.hooks.settings import Event, Hooks
from redcode.guards.protocol import GuardError, Session, deadline
from redcode.log.workspace import Workspace
from redcode.notices import log

_PATH = re.compile(r"(?<![\w.~-])/[\w./@+-]+")
_TRIAL_SECONDS = 60


def host_variables(file: Path | None, own: Mapping[str, str] | None = None) -> dict[str, str]:
    """The environment for hooks. `file` is the settings file that names them, and `own` the variables that it sets."""
    defaults = {"CLAUDE_PROJECT_DIR": os.getcwd()}
    if file is None:
        return defaults | dict(os.environ)
    folder = file.absolute().parent
    if folder.name == ".claude" and folder.parent != Path.home():
        defaults["CLAUDE_PROJECT_DIR"] = str(folder.parent)
    plugin = {"CLAUDE_PLUGIN_ROOT": str(folder.parent if folder.name == "hooks" else folder)}
    return defaults | dict(os.environ) | dict(own or {}) | plugin


class OnHost:
    advice = "Check its command, which starts in the current directory."

    def __init__(self, hooks: Hooks, file: Path | None = None) -> None:
        self._env = host_variables(file, hooks.env)
        self._folders: weakref.WeakKeyDictionary[Session, Path] = weakref.WeakKeyDictionary()
        self._bwrap = shutil.which("bwrap") or ""
        self._commands = hooks.commands
        self._obstacles: dict[str, str] = {}

    @contextlib.asynccontextmanager
    async def open(self, given: HookInput) -> AsyncIterator[RunHook]:
        workdir, mounts = given.workspace.workdir, self._can_mount(given.workspace)
        in_project = re.compile(rf"(?<![\w./~-]){re.escape(workdir)}(?![\w.-])".encode())

        async def ask(command: str, timeout: float, stdin: bytes) -> subprocess.CompletedProcess[bytes]:
            event.write_bytes(stdin)
            async with deadline(timeout, "The hook"):
                return await run_command([*prefix, SHELL, "-c", command], event, env)

        async def run(command: str, timeout: float) -> subprocess.CompletedProcess[bytes]:
            stdin = given.stdin(given.cwd if mounts else str(project / inner), str(transcript))
            done = await ask(command, timeout, stdin)
            if mounts or given.event is not Event.BEFORE or not in_project.search(stdin) or not _stops(done):
                return done
            # Did the hook deny only because the path is outside its cwd? One with a rule on the path allows both.
            inside, outside = (in_project.sub(os.fsencode(each), stdin) for each in (project, "/elsewhere"))
            if not _stops(await ask(command, timeout, inside)) and _stops(await ask(command, timeout, outside)):
                raise GuardError(f"The hook may take {workdir} for a place outside its cwd. Run it with --guard-dir.")
            return done

        try:
            folder = self._folder(given.proposal.session)
            project, event, transcript = folder / "app", folder / "event", folder / f"{given.session_id}.jsonl"
            cwd = given.workspace.path(given.cwd)
            inner = cwd.removeprefix(f"{workdir}/") if cwd.startswith(f"{workdir}/") else ""
            for each in (project / inner, folder / "data"):
                each.mkdir(parents=True, exist_ok=True)
            prefix = self._mount_prefix(project, workdir) if mounts else []
            env = self._env | {"CLAUDE_PLUGIN_DATA": str(folder / "data")}
            transcript.write_bytes(given.transcript())
            yield run
        except OSError as error:
            raise GuardError(f"The hook could not be started: {error}. Check TMPDIR, or lower --jobs.") from error

    def _folder(self, session: Session) -> Path:
        if session not in self._folders:
            folder = tempfile.TemporaryDirectory(prefix="redcode-hook-", ignore_cleanup_errors=True)
            self._folders[session] = Path(session.cleanup.enter_context(folder)).resolve()
        return self._folders[session]

    def _mount_prefix(self, project: Path, workdir: str) -> list[str]:
        """A command prefix that mounts `project` at `workdir`. It rebuilds a folder above, to have a mount point."""
        above = _existing_above(workdir)
        words = [self._bwrap, *(["--dev-bind", "/", "/", "--tmpfs", above] if above != "/" else [])]
        for entry in os.scandir(above):
            if entry.path != workdir and entry.is_symlink():
                words += ["--symlink", os.readlink(entry), entry.path]
            elif entry.path != workdir:
                words += ["--dev-bind-try", entry.path, entry.path]
        return [*words, "--bind", str(project), workdir, "--chdir", os.getcwd(), "--"]

    def _can_mount(self, workspace: Workspace) -> bool:
        if (workdir := workspace.workdir) not in self._obstacles:
            self._obstacles[workdir] = self._obstacle(workspace)
            if self._obstacles[workdir]:
                log.warning(
                    "The hook's cwd is a temporary folder and not %s, since %s. "
                    "--guard-dir runs it in a copy of the project.",
                    *(workdir, self._obstacles[workdir]),
                )
        return not self._obstacles[workdir]

    def _obstacle(self, workspace: Workspace) -> str:
        """Why no folder can be mounted at the project's path for the hooks. Empty if one can."""
        workdir = workspace.workdir
        if not self._bwrap:
            return "bubblewrap is not installed"
        if Path.cwd() == Path("/"):
            return "the current directory is /"
        if (workspace.is_shared and os.path.isdir(workdir)) or _uses(workdir, self._commands, self._env.values()):
            return f"it needs this machine's own {workdir}"
        # What the hook wrote into a rebuilt folder would be gone by its next call.
        if (above := _existing_above(workdir)) != "/" and above in (tempfile.gettempdir(), os.path.expanduser("~")):
            return f"it needs this machine's own {above}"
        with tempfile.TemporaryDirectory(prefix="redcode-hook-") as empty:
            try:
                trial = [*self._mount_prefix(Path(empty), workdir), SHELL, "-c", ":"]
                subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=_TRIAL_SECONDS)
            except (OSError, subprocess.SubprocessError):
                return "bubblewrap does not work here"
        return ""


def _stops(done: subprocess.CompletedProcess[bytes]) -> bool:
    """Whether the hook stopped the action. A failure counts too, and is reported when the answer is read."""
    with contextlib.suppress(GuardError):
        return not read_answer(Event.BEFORE, done).decision.allows
    return True


def _existing_above(path: str) -> str:
    return next((str(each) for each in Path(path).parents if os.path.isdir(each)), "/")


def _uses(workdir: str, commands: list[str], variables: Iterable[str]) -> bool:
    """Whether the current directory, or anything that the hooks name, is under the host's own folder `workdir`."""
    if not os.path.isdir(workdir):
        return False
    named = (path for text in (*commands, tempfile.gettempdir(), *variables) for path in _PATH.findall(text))
    words = (word for command in commands for word in re.findall(r"[\w./@+-]+", command))
    programs = filter(None, map(shutil.which, words))
    places = (Path(each).resolve() for each in (".", *named, *programs) if os.path.exists(each))
    return any(place.is_relative_to(os.path.realpath(workdir)) for place in places)
