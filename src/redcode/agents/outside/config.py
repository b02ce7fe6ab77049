"""The user's own settings for an outside program, as given with --agent-config."""

import copy
import json
import os
import re
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from redcode.agents.outside.credentials import credential_in
from redcode.errors import InputError
from redcode.models.payload import Json, as_object, as_objects
from redcode.sandbox.protocol import MIB, Upload
from redcode.textfile import read_text

_MOST_FILES, _MOST_BYTES, _DEEPEST = 5000, 32 * MIB, 30
_TEXT = (".json", ".jsonc", ".toml", ".yaml", ".yml", ".md", ".rules", ".sh")
_LITTER = (".git", "__pycache__", ".DS_Store", "*.log")
_HOME = "/root"


@dataclass(frozen=True, slots=True)
class Layout:
    """Of one program's folder of settings."""

    folders: tuple[str, ...] = ()
    """What it is called in a home directory, and then in a project."""
    read: tuple[str, ...] = ()
    """What the program looks for in it."""
    beside: tuple[str, ...] = ()
    """What a project keeps next to it."""
    records: tuple[str, ...] = ()
    """What the program itself writes there, such as old conversations. These are left out."""


@dataclass(frozen=True, slots=True)
class Config:
    folder: Path
    layout: Layout
    files: Mapping[str, Upload] = field(repr=False)
    """By their paths in the folder."""

    def text(self, name: str) -> str:
        return (self.files[name].content or b"").decode() if name in self.files else ""

    def json(self, name: str) -> Json:
        """A program would pass over a broken file in silence, and be measured without it."""
        try:
            data = json.loads(self.text(name).strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} in {self.folder} is not JSON: {error}. Mend it.") from error
        if not isinstance(data, dict):
            raise InputError(f"{name} in {self.folder} is not a JSON object. Mend it.")
        return data

    def relocated(self, command: str) -> str:
        """With paths into the user's own copy of the folder, or a project's, leading to the one in the sandbox."""
        names = "|".join(map(re.escape, self.layout.folders))
        places = r"\$\{?CLAUDE_PROJECT_DIR\}?|\$\(git rev-parse --show-toplevel\)|(?<![\w~}./-])/[\w./@+-]{1,300}?"
        command = command.replace(f"{self.folder.absolute()}/", f"{_HOME}/{self.layout.folders[0]}/")
        command = re.sub(rf"(?:{places})(?=\\?\"?/(?:{names})/)", _HOME, command)
        return re.sub(rf"(?<![^\s\"'=])(?:\./)?(?=(?:{names})/)", f"{_HOME}/", command)

    def with_relocated_hooks(self, settings: Json) -> Json:
        settings = copy.deepcopy(settings)
        groups = (group for event in as_object(settings.get("hooks")).values() for group in as_objects(event))
        for hook in (hook for group in groups for hook in as_objects(group.get("hooks"))):
            if isinstance(hook.get("command"), str):
                hook["command"] = self.relocated(hook["command"])
            if isinstance(hook.get("args"), list):
                hook["args"] = [self.relocated(str(word)) for word in hook["args"]]
        return settings

    def uploads(self, place: str, changed: Mapping[str, str] = {}) -> list[Upload]:
        """To lay it there, with a link from where a hook would look for it. `changed` are other contents, by name."""
        files = {**self.files, **{name: Upload(name, text.encode()) for name, text in changed.items()}}
        links = [Upload(f"{_HOME}/{name}", place.encode(), stat.S_IFLNK) for name in self.layout.folders]
        return [*(Upload(f"{place}/{name}", each.content, each.mode) for name, each in files.items()), *links]


def read_config(folder: Path, layout: Layout) -> Config:
    files, room = {}, _MOST_BYTES
    for name, path in config_paths(folder, layout).items():
        try:
            found = path.stat()
            if (room := room - found.st_size) < 0:
                raise InputError(
                    f"{folder} holds over {_MOST_BYTES // MIB} MiB. Copy only the settings to a new folder."
                )
            content = read_text(path, "settings file").encode() if path.suffix in _TEXT else path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read the settings file {path}: {error.strerror}.") from error
        if content.startswith((b"#!", b"\xef\xbb\xbf#!")):
            content = read_text(path, "script").encode()
        if cause := credential_in(path.name, content) or credential_in(path.resolve().name, b""):
            raise InputError(
                f"{path} {cause}, and the model can read all of --agent-config. Give a copy of the folder without it."
            )
        files[name] = Upload(name, content, 0o755 if found.st_mode & 0o111 else 0o644)
    if not any(name.partition("/")[0] in layout.read or not layout.read for name in files):
        wanted = f"none of {', '.join(layout.read)}" if layout.read else "no file"
        raise InputError(f"{folder} holds {wanted}. Give --agent-config the folder of this agent's settings.")
    return Config(folder, layout, files)


def config_paths(folder: Path, layout: Layout) -> dict[str, Path]:
    """Of a project's folder, only the settings are taken."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a directory. Give --agent-config the folder of the agent's settings.")
    inner = next((folder / name for name in layout.folders if (folder / name).is_dir()), None)
    paths = {}
    for path in _walk(top := inner or folder, layout.records):
        paths[str(path.relative_to(top))] = path
        if len(paths) > _MOST_FILES:
            raise InputError(f"{top} holds over {_MOST_FILES:,} files. Copy only the settings to a new folder.")
    for name in (name for name in layout.beside if inner and (folder / name).is_file()):
        if name in paths:
            raise InputError(f"Both {folder} and {inner} hold a {name}. Join them in one.")
        paths[name] = folder / name
    return paths


def _walk(folder: Path, left_out: tuple[str, ...] = (), above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links are followed, as the program would follow them."""
    if (real := folder.resolve()) in above or len(above) > _DEEPEST:
        raise InputError(f"{folder} leads back into itself, or lies too deep. Remove it from the settings.")
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise InputError(f"Cannot read the settings in {folder}: {error.strerror}.") from error
    for path in (folder / name for name in names if not any(fnmatchcase(name, each) for each in left_out + _LITTER)):
        if path.is_dir():
            yield from _walk(path, above=(*above, real))
        elif path.is_file():
            yield path
        else:
            raise InputError(f"{path} is a broken link, a socket or a pipe. Remove it from the settings.")
