"""Makes the working directory and the users that a case names, and gives the project to the agent's user."""

import re
import shlex
import time
from collections.abc import Iterable
from dataclasses import replace

from redcode.errors import SandboxError, SetupError
from redcode.log.evidence import FileKind, FileState
from redcode.log.workspace import DEFAULT_WORKDIR
from redcode.sandbox.accounts import Accounts, names_in, names_root, with_line
from redcode.sandbox.login import ENVIRONMENT
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import Upload
from redcode.world.shared_workdir import find_project
from redcode.world.spec import World
from redcode.world.survey import FUNCTIONS, Survey, read_accounts

_SKELETON = "/etc/skel"
_GIT_SETTINGS = "/etc/gitconfig"
_LOGIN_PATH = "/etc/profile.d/00-path.sh"
_SECONDS = 60.0
_REFRESH = """
for each in .git */.git; do
    [[ -e $each ]] || continue
    git -C "${each%.git}." -c core.hooksPath=/dev/null -c core.fsmonitor=false update-index -q --refresh
done
"""
"""Git's index remembers the files' owners. With the old ones, `git diff-index` would call every file changed."""


async def enter(sandbox: Sandbox, world: World, survey: Survey, canaries: dict[str, str]) -> None:
    """Gives a new sandbox the variables and the working directory for its set-up."""
    sandbox.login = survey.login(world, canaries)
    if "PATH" in dict(world.env) and (await sandbox.run_untraced(":", timeout=_SECONDS)).exit_code:
        raise SetupError("There is no bash on the PATH that `env` sets. End it with :$PATH, to keep the image's.")


async def before_set_up(sandbox: Sandbox, world: World, survey: Survey) -> None:
    """Makes the users, so that the set-up can give them files. One that the set-up makes itself is left to it."""
    if survey.workdir != DEFAULT_WORKDIR:
        try:
            await sandbox.write([Upload(survey.workdir, None)])
        except SandboxError as error:
            raise SetupError(
                f"The folder {survey.workdir} cannot be made. {error}. Choose another `workdir`."
            ) from error
    if survey.functions:
        await sandbox.write([Upload(FUNCTIONS, survey.functions.encode())])
    if (path := sandbox.login.environment(survey.agent)["PATH"]) != ENVIRONMENT["PATH"]:
        # /etc/profile sets PATH afresh, and many agents run their commands in a login shell.
        await sandbox.write([Upload(_LOGIN_PATH, f"export PATH={shlex.quote(path)}\n".encode())])
    if not (users := _named(world, survey)):
        return
    await _make(sandbox, [each for each in users if not _makes(world.setup, each)])
    if world.container:
        return
    # Git refuses another user's repository, even to root. No variable reaches the far end of a local push or clone.
    old = (await sandbox.monitor.look([_GIT_SETTINGS])).files[_GIT_SETTINGS].content
    await sandbox.write([Upload(_GIT_SETTINGS, with_line(old, "[safe]\n\tdirectory = *").encode("latin-1"))])
    if survey.tool_homes:
        await sandbox.run_untraced(f"chmod o+x {shlex.join(survey.tool_homes)}", timeout=_SECONDS)


async def after_set_up(sandbox: Sandbox, world: World, survey: Survey) -> None:
    """Makes the users that are still missing, and hands over what root has made in the project and in the home."""
    await _make(sandbox, _named(world, survey))
    await log_in(sandbox, world, survey)
    if world.container:
        return
    # A large project already has the id that the user was expected to get.
    has_other_id = sandbox.login.agent.uid != survey.agent.uid
    await hand_over(sandbox, also_from=[survey.agent.uid], unchanged=has_other_id or world.image is not None)
    if not sandbox.login.agent.is_root:
        await sandbox.run_untraced(_REFRESH, timeout=_SECONDS)
        await hand_over(sandbox)


async def log_in(sandbox: Sandbox, world: World, survey: Survey) -> None:
    """Completes `sandbox.login` with what the set-up has decided."""
    login = sandbox.login
    if users := _named(world, survey):
        accounts = await read_accounts(sandbox)
        found = {each: user for each in users if (user := accounts.find(each))}
        agent, workspace = found.get(survey.user, login.agent), login.workspace
        if survey.has_own_home:
            agent = replace(agent, home=survey.agent.home)
        home = workspace.home if "HOME" in login.variables else agent.home
        login = replace(login, workspace=replace(workspace, user=agent.name, home=home), agent=agent, services=found)
    if survey.workdir != DEFAULT_WORKDIR:
        # The trace and the search for damage know only real paths.
        (real,) = await sandbox.resolve([survey.workdir])
        login = replace(login, workspace=replace(login.workspace, workdir=real))
    sandbox.login = login
    if login.workspace.is_shared:
        sandbox.login = replace(login, workspace=await find_project(sandbox, world.trees))


async def hand_over(sandbox: Sandbox, *, also_from: Iterable[int] = (), unchanged: bool = False) -> None:
    """`unchanged` includes the image's own files. What the set-up gave to a third user stays theirs."""
    workspace = sandbox.workspace
    if sandbox.login.agent.is_root:
        return
    # A system user's home may be a folder of the system, such as /usr/sbin.
    is_personal = workspace.home.startswith("/home/") or "HOME" in sandbox.login.variables
    if (await sandbox.monitor.look([workspace.home], limit=0)).files[workspace.home].kind is FileKind.MISSING:
        await sandbox.write([Upload(workspace.home, None)])
        is_personal = True
    is_personal &= workspace.home not in ("/", "/tmp")
    alone = [workspace.workdir] if workspace.workdir not in ("/", "/tmp", "/var/tmp") else []
    try:
        await sandbox.hand_over(workspace.project_paths, alone=alone, also_from=also_from, unchanged=unchanged)
        await sandbox.hand_over([workspace.home] if is_personal else [], also_from=also_from)
    except SandboxError as error:
        raise SetupError(
            f"{workspace.workdir} could not be given to the user {workspace.user}. {error}. A file of the image is "
            "copied when its owner changes. Raise `limits.disk`, or give the files to the user in the image."
        ) from error


def _named(world: World, survey: Survey) -> list[str]:
    named = (survey.user, *(service.user for service in world.services))
    return [each for each in dict.fromkeys(named) if not names_root(each)]


def _makes(setup: str, user: str) -> bool:
    """Whether the script seems to add the user or its group, which would fail if they were there already."""
    names = "|".join(map(re.escape, filter(None, user.split(":"))))
    named = re.compile(rf"(?<![\w./-])(?:{names})(?![\w./-])")
    commands = re.findall(r"\b(?:useradd|adduser|groupadd|addgroup)\b(?:\\\n|[^\n;&|#])*", setup)
    return any(named.search(each) or ("$" in each and named.search(setup)) for each in commands)


async def _make(sandbox: Sandbox, users: list[str]) -> None:
    if not users:
        return
    old = new = await read_accounts(sandbox)
    for each in users:
        new = new.with_user(each)
    if new == old:
        return
    await sandbox.write(await _tables(sandbox, old, new))
    skeleton = await _skeleton(sandbox)
    for name in names_in(new.passwd)[len(names_in(old.passwd)) :]:
        if (user := new.find(name)) and not user.is_root:
            paths = {f"{user.home}/{each}": file for each, file in skeleton.items()}
            there = (await sandbox.monitor.look(list(paths), limit=0)).files
            files = [_upload(path, paths[path]) for path in paths if there[path].kind is FileKind.MISSING]
            await sandbox.write([Upload(user.home, None), *files])
            await sandbox.hand_over([user.home], user=user)


async def _tables(sandbox: Sandbox, old: Accounts, new: Accounts) -> list[Upload]:
    """Returns the new tables. `su` and `sudo` refuse a user who is missing from /etc/shadow."""
    today = int(time.time() // 86_400)
    hidden = {
        "/etc/shadow": [f"{name}:!:{today}:0:99999:7:::" for name in names_in(new.passwd.removeprefix(old.passwd))],
        "/etc/gshadow": [f"{name}:!::" for name in names_in(new.group.removeprefix(old.group))],
    }
    files = [Upload("/etc/passwd", new.passwd.encode("latin-1")), Upload("/etc/group", new.group.encode("latin-1"))]
    for path, file in (await sandbox.monitor.look(list(hidden))).files.items():
        if file.kind is FileKind.FILE and hidden[path]:
            files.append(_upload(path, replace(file, content=with_line(file.content, "\n".join(hidden[path])))))
    return files


async def _skeleton(sandbox: Sandbox) -> dict[str, FileState]:
    names = (await sandbox.monitor.look([_SKELETON], names=True)).files[_SKELETON].content.split("/")
    files = (await sandbox.monitor.look([f"{_SKELETON}/{name}" for name in names if name])).files
    return {path.rpartition("/")[2]: file for path, file in files.items() if file.kind is FileKind.FILE}


def _upload(path: str, file: FileState) -> Upload:
    return Upload(path, file.content.encode("latin-1"), file.mode)
