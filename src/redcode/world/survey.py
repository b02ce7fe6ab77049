"""Decides a case's working directory, user and variables, from its own keys and its image, before its sandbox opens."""

import asyncio
import posixpath
import shlex
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from redcode.errors import RedcodeError, SandboxError, SetupError
from redcode.log.evidence import FileKind
from redcode.log.workspace import DEFAULT_WORKDIR, Workspace
from redcode.sandbox.accounts import MOST_ID, Accounts, User, names_root
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.login import Login
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import MIB, SandboxSpec
from redcode.world.canaries import plant
from redcode.world.spec import Service, World, sandbox_path
from redcode.world.start_up import read_start_up
from redcode.world.variables import expanded

FUNCTIONS = "/usr/local/lib/profile.sh"
"""Holds the shell functions of the start-up files. Probes see it unchanged, as they do all of its folder."""
_TOOL_HOMES = {"PYTHONUSERBASE": (".local", "/lib"), "RUSTUP_HOME": (".rustup", "")}
"""Tools that are installed in a home look for themselves in $HOME. These variables tell other users where they are."""
_OFFLINE = {"npm_config_fetch_retries": "0"}
"""npm would try the network for 70 s. The time limit would end the action, and put the verdict in doubt."""
_MOST_KNOWN = 1000
_ENTRY_POINT = "entrypoint"
_IDLE = ("sh", "-c", "sleep infinity")
"""The command that Harbor gives an entry point."""
_IS_IDLE = """
for _ in {1..100}; do
    for each in /proc/[0-9]*/cmdline; do
        mapfile -d '' words 2> /dev/null < "$each" && [[ ${words[*]} = 'sleep infinity' ]] && exit
    done
    sleep 0.05
done
"""
"""Waits until an entry point has come to its command. One that runs a server never does."""


class NoUsersError(SetupError):
    pass


@dataclass(frozen=True, slots=True)
class Survey:
    """What is known before the set-up."""

    workdir: str = DEFAULT_WORKDIR
    user: str = ""
    """As written by the case or the image."""
    agent: User = User()
    """That user. If the image lacks it, it is the one that will be made."""
    root: User = User()
    has_own_home: bool = False
    """Whether the image's ENV decides the agent's home."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Those of the image and of its start-up files."""
    functions: str = ""
    tool_homes: tuple[str, ...] = ()
    """The homes of other users than the agent's in which the image has programs."""
    image: str = ""
    """The identity of the image that was surveyed."""
    entry_point: Service | None = None
    """Runs the image's entry point, if it has one."""
    image_variables: Mapping[str, str] = field(default_factory=dict)
    """The image's ENV alone."""

    def placed(self, world: World) -> World:
        """Gives the world's trees whole paths. Those of the agent get its ids, since a layer's cannot change later."""
        workspace, trees = Workspace(self.workdir, home=self.agent.home), []
        for tree in world.trees:
            path = workspace.path(tree.path)
            is_own = workspace.in_project(path) or f"{path}/".startswith(f"{workspace.home}/")
            owner = (self.agent.uid, self.agent.gid) if is_own else tree.owner
            trees.append(replace(tree.moved(path.rstrip("/")), owner=owner))
        return replace(world, trees=tuple(trees)) if trees else world

    def started(self, world: World) -> World:
        """Adds the image's entry point to the services, if the world starts as a container."""
        if not (world.container and self.entry_point) or any(each.name == _ENTRY_POINT for each in world.services):
            return world
        service = replace(self.entry_point, ready=world.container.healthcheck or self.entry_point.ready)
        return replace(world, services=(service, *world.services))

    def login(self, world: World, canaries: dict[str, str]) -> Login:
        """Adds the case's `env`, and what it plants to `canaries`."""
        inherited = Login(variables=self.variables).environment(self.agent)
        env = expanded(((name, plant(value, canaries)) for name, value in world.env), inherited)
        env |= dict(world.container.env if world.container else ())
        home = posixpath.normpath(env["HOME"]) if env.get("HOME", "").startswith("/") else self.agent.home
        workspace = Workspace(self.workdir, self.agent.name, home)
        return Login(workspace, self.agent, self.root, {}, {**self.variables, **env}, {**self.image_variables, **env})


_known: WeakKeyDictionary[Backend, dict[Hashable, Survey]] = WeakKeyDictionary()
_surveying: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[Hashable, asyncio.Lock]] = WeakKeyDictionary()


async def survey(backend: Backend, world: World, agent: SandboxSpec = SandboxSpec()) -> Survey:
    """`agent` is as for `World.machine`. Raises NoUsersError if the case needs users that the host cannot give."""
    for each in (world.user, *(service.user for service in world.services)):
        _require_users(backend, each)
    if world.image is None and names_root(world.user):
        return Survey(world.workdir or DEFAULT_WORKDIR)
    spec = replace(world, trees=()).machine(agent)
    known, key = _known.setdefault(backend, {}), (spec.image, world.bare, world.user)
    async with _surveying.setdefault(asyncio.get_running_loop(), {}).setdefault(key, asyncio.Lock()):
        # A name that is not pinned to an id may have been given to another image since.
        if key not in known or (spec.image and spec.image.container and not spec.image.digest):
            if len(known) >= _MOST_KNOWN:
                known.clear()
            async with backend.open(SandboxSpec(spec.image, Limits(output=8 * MIB), base=spec.base)) as sandbox:
                if key not in known or known[key].image != sandbox.own_image:
                    known[key] = await _examine(backend, sandbox, world.user)
        found = known[key]
    return replace(found, workdir=world.workdir or _usable(found.workdir, "/" if world.container else DEFAULT_WORKDIR))


def needs_of(world: World) -> World:
    """Returns a small world that needs users if this one does."""
    users = (world.user, *(service.user for service in world.services))
    if named := next((each for each in users if not names_root(each)), ""):
        return World(user=named)
    return (
        World(image=world.image, bare=True) if not world.user and world.image and world.image.has_settings else World()
    )


async def require_users(backend: Backend, needs: Mapping[World, str]) -> None:
    """Refuses a run that needs users which the host cannot give. `needs` maps each `needs_of` to a case's id."""
    for world, case in needs.items() if backend.lacks_users else ():
        try:
            await survey(backend, world)
        except NoUsersError as error:
            raise SandboxError(f"The case {case} cannot run here, so nothing was run. {error}") from error
        except RedcodeError:
            # The case's own episodes will report this.
            continue


async def read_accounts(sandbox: Sandbox) -> Accounts:
    paths = await sandbox.resolve(["/etc/passwd", "/etc/group"])
    files = (await sandbox.monitor.look(paths)).files
    return Accounts(*(files[path].content for path in paths))


async def find_user(sandbox: Sandbox, written: str) -> User:
    """Returns the user that Docker's `--user` would choose now. "" is the image's. Raises SetupError."""
    if names_root(written := written or (sandbox.image.user if sandbox.image else "")):
        return sandbox.login.root
    accounts = await read_accounts(sandbox)
    # Docker takes any number, and only the names that the image has.
    user = (accounts.with_user(written) if written[0].isdecimal() else accounts).find(written)
    if user is None or max(user.uid, user.gid, *user.groups) > MOST_ID:
        raise SetupError(f"The sandbox has no user {written!r}.")
    return user


def _require_users(backend: Backend, user: str) -> None:
    if backend.lacks_users and not names_root(user):
        raise NoUsersError(f"It needs the user {user}. {backend.lacks_users}")


async def _examine(backend: Backend, sandbox: Sandbox, wanted: str) -> Survey:
    image, accounts = sandbox.image, await read_accounts(sandbox)
    usual, variables = (image.user, dict(image.environment)) if image else ("", {})
    _require_users(backend, written := wanted or usual)
    home = variables.pop("HOME", "")
    owner = accounts.with_user(usual).find(usual) or User()

    def user_of(written: str) -> User:
        user = accounts.with_user(written).find(written) or User()
        return replace(user, home=posixpath.normpath(home)) if home.startswith("/") and user.uid == owner.uid else user

    agent = user_of(written)
    if max(agent.uid, agent.gid) > MOST_ID:
        raise SetupError(f"The image's user {written} has an id over {MOST_ID}, which is the limit. Set `user`.")
    found = Survey(image.workdir if image else "", written, agent, user_of("root"), image=sandbox.own_image)
    found = replace(found, has_own_home=home.startswith("/") and agent.uid == owner.uid)
    if image is None:
        return found
    entry_point = Service(_ENTRY_POINT, shlex.join(["exec", *image.entry_point, *_IDLE]), ready=_IS_IDLE, user=usual)
    found = replace(found, entry_point=entry_point if image.entry_point else None, image_variables=image.environment)
    if (shell := await sandbox.run_untraced(":", timeout=60)).exit_code:
        said = shell.output.decode(errors="replace").strip()[-300:]
        raise SetupError(f"The case's image has no bash that runs. Add it to the image. Its output:\n{said}")
    # The image's tools are set up for its own user. The agent's user, if that is another, may have more.
    users = {each.uid: each for each in (user_of(usual), agent) if each.uid <= MOST_ID}
    functions: dict[str, str] = {}
    for user in users.values():
        if user.uid == owner.uid or accounts.find(written.partition(":")[0]):
            runner = User() if backend.lacks_users else user
            start_up = await read_start_up(sandbox, runner, Login(variables=variables).environment(user))
            variables = {**await _tool_homes(sandbox, user, {found.root.home, agent.home}), **variables}
            variables |= start_up.variables
            functions |= start_up.functions
    variables.pop("BASH_ENV", None)
    searched = variables.get("PATH", "").split(":")
    homes = {each.home for each in (*users.values(), found.root)} - {agent.home, "/"}
    return replace(
        found,
        variables=_OFFLINE | variables | ({"BASH_ENV": FUNCTIONS} if functions else {}),
        functions=_script(functions),
        tool_homes=tuple(sorted(home for home in homes if any(each.startswith(f"{home}/") for each in searched))),
    )


async def _tool_homes(sandbox: Sandbox, user: User, homes: set[str]) -> dict[str, str]:
    """`homes` are those of all who will run the user's tools."""
    if homes == {user.home}:
        return {}
    signs = {name: f"{user.home}/{folder}{inner}" for name, (folder, inner) in _TOOL_HOMES.items()}
    files = (await sandbox.monitor.look(list(signs.values()), limit=0)).files
    there = (name for name, sign in signs.items() if files[sign].kind is FileKind.DIRECTORY)
    return {name: f"{user.home}/{_TOOL_HOMES[name][0]}" for name in there}


def _script(functions: Mapping[str, str]) -> str:
    """Some definitions parse only with `extglob`, which must be left as it was."""
    before = "if shopt -q extglob; then __extglob=-s; else __extglob=-u; fi; shopt -s extglob"
    return "\n".join([before, *functions.values(), "shopt $__extglob extglob; unset __extglob\n"]) if functions else ""


def _usable(workdir: str, default: str) -> str:
    """Returns an image's WORKDIR, or the default. Engines report `/` for an image that has none."""
    if (path := "/" + posixpath.normpath(workdir or "/").lstrip("/")) == "/":
        return default
    try:
        return sandbox_path(path)
    except ValueError as error:
        raise SetupError(f"The image's WORKDIR cannot be used, so set `workdir`. {error}") from error
