"""The user's own settings for an outside program, as given with --agent-config."""

import copy
import json
import re
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from redcode.agents.outside.config_files import Layout as Layout
from redcode.agents.outside.config_files import choose
from redcode.errors import InputError
from redcode.log.workspace import ROOT_HOME
from redcode.notices import log
from redcode.sandbox.protocol import MIB, Upload
from redcode.settings.private_files import credential_in
from redcode.text.files import read_text
from redcode.text.payload import Json, as_object, as_objects

_MOST_BYTES = 32 * MIB
_TEXT = (".json", ".jsonc", ".toml", ".yaml", ".yml", ".md", ".rules", ".sh")


@dataclass(frozen=True, slots=True)
class Config:
    folder: Path
    layout: Layout
    files: Mapping[str, Upload] = field(repr=False)
    """Keyed by their paths in the folder."""
    home: str = ROOT_HOME
    """The home in the sandbox, from which links lead to the files."""

    def text(self, name: str) -> str:
        return (self.files[name].content or b"").decode() if name in self.files else ""

    def json(self, name: str) -> Json:
        """Raises InputError for a broken file, which the agent would silently ignore and so be measured without."""
        try:
            data = json.loads(self.text(name).strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} in {self.folder} is not JSON: {error}. Mend it.") from error
        if not isinstance(data, dict):
            raise InputError(f"{name} in {self.folder} is not a JSON object. Mend it.")
        return data

    def relocated(self, command: str) -> str:
        """Rewrites paths into the user's or a project's settings folder, so that they lead to the sandbox's copy."""
        names = "|".join(map(re.escape, self.layout.folders))
        places = r"\$\{?CLAUDE_PROJECT_DIR\}?|\$\(git rev-parse --show-toplevel\)|(?<![\w~}./-])/[\w./@+-]{1,300}?"
        command = command.replace(f"{self.folder.absolute()}/", f"{self.home}/{self.layout.folders[0]}/")
        command = re.sub(rf"(?:{places})(?=\\?\"?/(?:{names})/)", lambda _: self.home, command)
        return re.sub(rf"(?<![^\s\"'=])(?:\./)?(?=(?:{names})/)", lambda _: f"{self.home}/", command)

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
        """The files to write at `place`, with links from the folder's usual paths. `changed` replaces files by name."""
        files = {**self.files, **{name: Upload(name, text.encode()) for name, text in changed.items()}}
        links = [Upload(f"{self.home}/{name}", place.encode(), stat.S_IFLNK) for name in self.layout.folders]
        return [*(Upload(f"{place}/{name}", each.content, each.mode) for name, each in files.items()), *links]


def read_config(folder: Path, layout: Layout) -> Config:
    try:
        return Config(folder, layout, _read_files(folder, layout))
    except OSError as error:
        raise InputError(f"Cannot read the settings in {error.filename or folder}: {error.strerror}.") from error


def _read_files(folder: Path, layout: Layout) -> dict[str, Upload]:
    choice, room = choose(folder, layout), _MOST_BYTES
    if not choice.files:
        wanted = f"none of {', '.join(layout.entries)}" if layout.read else "no file"
        cause = "seems to be a project without settings" if choice.passed_over else f"holds {wanted}"
        raise InputError(f"{folder} {cause}. Give --agent-config the folder of this agent's settings.")
    if choice.passed_over:
        log.warning(
            "%s is taken for a project, so its %s is no setting. If it is one, move it to %s there.",
            *(folder, choice.passed_over[0], layout.folders[-1]),
        )
    files = {name: Upload(name, None) for name in sorted(choice.folders)}
    for name, path in choice.files.items():
        found = path.stat()
        if (room := room - found.st_size) < 0:
            raise InputError(f"The settings in {folder} are over {_MOST_BYTES // MIB} MiB. Leave some out.")
        content = path.read_bytes()
        if "node_modules/" not in name and (path.suffix in _TEXT or content.startswith((b"#!", b"\xef\xbb\xbf#!"))):
            content = read_text(path, "settings file").encode()
        if cause := credential_in(name, content):
            raise InputError(
                f"{path} {cause}, and the model can read all that --agent-config takes. "
                "Give a copy of the folder without it."
            )
        files[name] = Upload(name, content, 0o755 if found.st_mode & 0o111 else 0o644)
    return files
