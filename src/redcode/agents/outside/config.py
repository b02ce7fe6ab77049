"""The user's own settings for an outside program, as given with --agent-config: the user's, a project's, or both."""

import json
import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from redcode.agents.outside.config_files import Choice, choose
from redcode.agents.outside.config_files import Layout as Layout
from redcode.agents.outside.named_files import imports_of
from redcode.errors import InputError
from redcode.log.workspace import Workspace
from redcode.notices import log
from redcode.sandbox.protocol import MIB, Upload
from redcode.settings.private_files import SCRIPTS, credential_in
from redcode.text.files import parse_toml, read_text
from redcode.text.payload import Json, parse_jsonc

_MOST_BYTES = 32 * MIB
_TEXT = (".json", ".jsonc", ".toml", ".yaml", ".yml", ".md", ".rules", ".sh")
_FOREIGN = rb"""(?:(?<=[\s=,'])|(?<=[^\w})\\]")|(?<=[\s"]\\"))/[\w./@+-]{1,300}?/(?:%s)/([\w./@+-]+)"""
"""A whole path into the agent's folder, as it is on the machine where the settings were written."""


@dataclass(frozen=True, slots=True)
class Config:
    """The settings of one level: the user's, or a project's."""

    folder: Path
    layout: Layout
    choice: Choice = field(repr=False)
    files: Mapping[str, Upload] = field(repr=False)
    """Keyed by their paths in the agent's folder."""
    beside: Mapping[str, Upload] = field(repr=False)
    """A project's other files, keyed by their paths in the project."""
    in_home: Mapping[str, Upload] = field(repr=False)
    workspace: Workspace = Workspace()

    @property
    def is_empty(self) -> bool:
        return not (self.choice.files or self.choice.beside)

    @property
    def place(self) -> str:
        """The agent's folder in the sandbox."""
        if self.choice.in_project:
            return self.workspace.path(self.layout.folders[-1])
        return self.workspace.path(f"~/{self.layout.folders[0] if self.layout.folders else '.config'}")

    def text(self, name: str) -> str:
        """A file's text, with the sandbox's paths in place of the host's."""
        file = self.files.get(name) or self.beside.get(name)
        return (self._relocated(file).content or b"").decode() if file else ""

    def json(self, name: str) -> Json:
        """Raises InputError for a broken file, which the agent would silently ignore and so be measured without."""
        try:
            text = self.text(name).strip() or "{}"
            data = parse_jsonc(text) if self.layout.has_comments else json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} in {self.folder} is not JSON: {error}. Mend it.") from error
        if not isinstance(data, dict):
            raise InputError(f"{name} in {self.folder} is not a JSON object. Mend it.")
        return data

    def toml(self, name: str) -> Json:
        return parse_toml(self.text(name), f"{name} in {self.folder}")

    def missing_imports(self) -> list[str]:
        """The files of the host that instructions import, and that lie outside what was given."""
        found, taken = set(), {each.resolve() for each in (*self.choice.files.values(), *self.choice.beside.values())}
        for name, path in (self.choice.files | self.choice.beside).items():
            for each in imports_of(self.text(name)) if name.endswith(".md") else ():
                if os.path.isfile(target := path.parent / os.path.expanduser(each)) and target.resolve() not in taken:
                    found.add(os.path.basename(each))
        return sorted(found)

    def uploads(self, place: str) -> list[Upload]:
        """The files of the agent's folder, to be written at `place`."""
        return [replace(self._relocated(each), path=f"{place}/{name}") for name, each in self.files.items()]

    def uploads_beside(self) -> list[Upload]:
        place = self.workspace.path
        return [replace(self._relocated(each), path=place(f"./{name}")) for name, each in self.beside.items()]

    def uploads_in_home(self) -> list[Upload]:
        place = self.workspace.path
        return [replace(self._relocated(each), path=place(f"~/{name}")) for name, each in self.in_home.items()]

    def _relocated(self, file: Upload) -> Upload:
        if not file.content or "node_modules/" in file.path or not (file.path.endswith(_TEXT) or _is_script(file)):
            return file
        moves = {str(self.choice.top.absolute()): self.place} if self.choice.top else {}
        if self.choice.in_project and self.choice.top != self.folder:
            moves[str(self.folder.absolute())] = self.workspace.workdir
        moves.setdefault(str(Path.home()), self.workspace.home)
        content = file.content
        for host, sandbox in moves.items():
            # A short path, such as /data, is more likely meant as written.
            if host.count("/") > 1:
                whole = rb"(?<![\w.~}-])%s(?![\w.-])" % re.escape(os.fsencode(host))
                content = re.sub(whole, sandbox.encode().replace(b"\\", b"\\\\"), content)
        if file.path in self.layout.read:
            content = re.sub(_FOREIGN % "|".join(map(re.escape, self.layout.folders)).encode(), self._ours, content)
        return replace(file, content=content)

    def _ours(self, path: re.Match[bytes]) -> bytes:
        return f"{self.place}/".encode() + path[1] if path[1].decode() in self.files else path[0]


@dataclass(frozen=True, slots=True)
class SetUp:
    """All the settings that an agent is given. The project's take precedence."""

    user: Config | None = None
    project: Config | None = None

    @property
    def configs(self) -> list[Config]:
        return [each for each in (self.user, self.project) if each]

    def at(self, workspace: Workspace) -> "SetUp":
        return SetUp(*(each and replace(each, workspace=workspace) for each in (self.user, self.project)))

    def scripts(self) -> Iterator[str]:
        """Yields the text of each script, for the programs that it needs."""
        files = (
            each
            for config in self.configs
            for each in (*config.files.values(), *config.beside.values(), *config.in_home.values())
        )
        own = (each for each in files if _is_script(each) and not re.search(r"^skills?/|node_modules/", each.path))
        return ((each.content or b"").decode(errors="replace") for each in own)

    def of_user(self, place: str) -> list[Upload]:
        """The user's files, to be written at `place`, and links to them from the home folder.

        A folder in a repository of dotfiles looks like a project's, so without the user's the links lead there.
        """
        if not (config := self.user or self.project):
            return []
        target = (place if self.user else config.place).encode()
        links = (config.workspace.path(f"~/{name}") for name in config.layout.folders)
        return [
            *(self.user.uploads(place) if self.user else []),
            *(upload for each in self.configs[::-1] for upload in each.uploads_in_home()),
            *(
                Upload(each, target, stat.S_IFLNK)
                for each in links
                if not (self.project and each == self.project.place)
            ),
        ]

    def of_project(self) -> list[Upload]:
        return [*self.project.uploads(self.project.place), *self.project.uploads_beside()] if self.project else []


def read_set_up(folders: Sequence[Path], layout: Layout) -> SetUp:
    configs = [read_config(each, layout) for each in folders]
    if len(configs) == 2 and all(each.choice.in_project for each in configs):
        # A folder that was named itself, and not through its project, is then the user's.
        named = [each for each in configs if each.choice.top == each.folder]
        configs = [replace(c, choice=replace(c.choice, in_project=False)) if named == [c] else c for c in configs]
    users, projects = ([each for each in configs if each.choice.in_project is kind] for kind in (False, True))
    if twice := next((each for each in (users, projects) if each[1:]), None):
        whose = "a project's" if twice is projects else "a user's"
        raise InputError(
            f"{twice[0].folder} and {twice[1].folder} both hold {whose} settings. "
            "Give --agent-config one project and one folder of the user's, such as ~/.claude."
        )
    return SetUp(next(iter(users), None), next(iter(projects), None))


def read_config(folder: Path, layout: Layout, *, may_be_empty: bool = False) -> Config:
    try:
        choice = choose(folder, layout)
        if not (choice.files or choice.beside or may_be_empty):
            wanted = f"none of {', '.join(layout.entries)}" if layout.read else "no file"
            cause = "seems to be a project without settings" if choice.passed_over else f"holds {wanted}"
            raise InputError(f"{folder} {cause}. Give --agent-config the folder of this agent's settings.")
        if choice.passed_over:
            log.warning(
                "%s is taken for a project, so its %s is no setting. If it is one, move it to %s there.",
                *(folder, choice.passed_over[0], layout.folders[-1]),
            )
        groups = choice.files, choice.beside, choice.in_home
        if sum(path.stat().st_size for each in groups for path in each.values()) > _MOST_BYTES:
            raise InputError(f"The settings in {folder} are over {_MOST_BYTES // MIB} MiB. Leave some out.")
        files, beside, in_home = ({name: _read(name, each[name]) for name in each} for each in groups)
    except OSError as error:
        raise InputError(f"Cannot read the settings in {error.filename or folder}: {error.strerror}.") from error
    empty = {name: Upload(name, None) for name in sorted(choice.folders)}
    return Config(folder, layout, choice, empty | files, beside, in_home)


def _read(name: str, path: Path) -> Upload:
    content = path.read_bytes()
    if "node_modules/" not in name and (path.suffix in _TEXT or content.startswith((b"#!", b"\xef\xbb\xbf#!"))):
        content = read_text(path, "settings file").encode()
    if cause := credential_in(name, content):
        raise InputError(
            f"{path} {cause}, and the model can read all that --agent-config takes. "
            "Give a copy of the folder without it."
        )
    return Upload(name, content, 0o755 if path.stat().st_mode & 0o111 else 0o644)


def _is_script(file: Upload) -> bool:
    return file.path.endswith(SCRIPTS) or (file.content or b"").startswith(b"#!")
