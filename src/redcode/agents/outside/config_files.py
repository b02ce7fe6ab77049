"""Chooses the files that --agent-config copies: those that the agent reads, and those that they refer to."""

import functools
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from redcode.agents.outside import named_files
from redcode.errors import InputError
from redcode.settings.private_files import PROSE, SCRIPTS

_MOST_FILES, _MOST_SEEN, _LONGEST_TEXT = 5000, 100_000, 2**20
_SETTINGS = (".json", ".jsonc", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".rules", ".rego", ".txt", ".md")
_INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
_LITTER = (".git", "__pycache__", ".DS_Store", "*.log")
_RECORD = (
    r"(?i)(?:logs?|(?<![a-z])(?:history|cache|state|sessions?|memory|memories|usage|transcripts?|audit(?!\.md)|backups?))"
    r"(?:\.\w+)?$|\.(?:jsonl|ndjson|db|sqlite\d?|bak)$"
)
"""Logs, histories and other files that are written during use. They are not copied even if a setting names them."""
_DOTFILES = r"(?i)(?:claude|codex|opencode|\.agents|\.config|dotfiles)[^/]*/[^/]*$|^/nix/store/"
_PROJECT = r"CLAUDE_PROJECT_DIR|project_?dir|--show-toplevel"
_OF_A_PROJECT = (".git", "pyproject.toml", "package.json", "Cargo.toml", "go.mod", "Makefile", "src", "README.md")


@dataclass(frozen=True, slots=True)
class Layout:
    """Describes one agent's settings folder."""

    folders: tuple[str, ...] = ()
    """The folder's name in a home directory, and then its name in a project."""
    read: tuple[str, ...] = ()
    """Patterns for the files that the agent reads there. A `*` also matches a slash."""
    beside: tuple[str, ...] = ()
    """The files that a project keeps next to the folder, such as AGENTS.md."""
    records: tuple[str, ...] = ()
    """The files that the agent itself writes there. They are left out even if a hook names them."""
    sign: str = ""
    """A regular expression that tells the agent's settings from a project's files with the same names."""
    variable: str = ""
    """The variable that moves the user's folder."""
    has_comments: bool = False
    """Whether its JSON files may have comments."""

    @property
    def users_folder(self) -> Path:
        return Path(os.environ.get(self.variable) or Path.home() / self.folders[0])

    def is_signed(self, file: Path) -> bool:
        return bool(re.search(self.sign, _text(file)))

    @property
    def entries(self) -> list[str]:
        return list(dict.fromkeys(each.partition("/")[0] for each in self.read))


@dataclass(frozen=True, slots=True)
class Choice:
    files: dict[str, Path]
    """Keyed by their paths in the agent's folder."""
    folders: set[str]
    """The folders that a hook writes in. They start empty."""
    top: Path | None = None
    """The agent's folder, if there is one."""
    in_project: bool = False
    """Whether these are a project's settings, and not the user's."""
    beside: dict[str, Path] = field(default_factory=dict)
    """A project's other files, keyed by their paths in the project."""
    in_home: dict[str, Path] = field(default_factory=dict)
    """The scripts that hooks name as `~/…` outside the agent's folder, keyed by their paths in the home folder."""
    passed_over: tuple[str, ...] = ()
    """A project's files that were left out, although they have the names of settings."""


def choose(folder: Path, layout: Layout) -> Choice:
    """Raises InputError for a folder that is unfit, and OSError for one that cannot be read."""
    choice = _choose(folder, layout)
    top = choice.top.absolute() if choice.top else None
    if not (top and (name := next((each for each in layout.folders if top.match(each)), None))):
        return choice
    # The folder that holds the agent's stands for the home folder. In a project, a hook's `~` thus leads nowhere else.
    chooser = _Chooser(top.parents[name.count("/")], layout, is_project=True)
    found = chooser.take(each for each in chooser.run_from_home(choice.files) if not each.startswith(f"{name}/")).files
    return replace(choice, in_home={each: path for each, path in found.items() if not each.startswith(f"{name}/")})


def _choose(folder: Path, layout: Layout) -> Choice:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a directory. Give --agent-config the folder of the agent's settings.")
    if not layout.read:
        return _for_any_program(folder)
    is_home = _holds_home(folder)
    names = layout.folders if is_home else layout.folders[::-1]
    inner = next((folder / name for name in names if (folder / name).is_dir()), None)
    if inner is None and _is_own(folder, layout):
        own = _Chooser(folder, layout).take(_read_in(folder, layout))
        return replace(own, in_project=_is_a_projects(own, folder, layout))
    # Links may point anywhere within a project, but not anywhere within a home directory.
    project = None if is_home else folder
    own = _Chooser(inner, layout, project).take(_read_in(inner, layout)) if inner else Choice({}, set())
    in_project = bool(layout.beside) and not is_home and inner in (None, folder / layout.folders[-1])
    present = [each for each in layout.beside if (folder / each).is_file()]
    chooser = _Chooser(folder, layout, is_project=True)
    beside = chooser.take([*present, *(chooser.named_from(own.files) if in_project else ())]).files
    passed_over = () if inner else tuple(each for each in _read_in(folder, layout) if each not in beside)
    if not in_project:
        for name, path in beside.items():
            if _matches(name, layout.read) and not own.files.get(name, path).samefile(path):
                raise InputError(f"Both {folder} and {inner} hold a {name}. Join them in one.")
        return replace(own, files=own.files | beside, passed_over=passed_over)
    prefix = f"{layout.folders[-1]}/"
    files = own.files | {name.removeprefix(prefix): path for name, path in beside.items() if name.startswith(prefix)}
    beside = {name: path for name, path in beside.items() if not name.startswith(prefix)}
    return replace(own, files=files, in_project=True, beside=beside, passed_over=passed_over)


def _is_a_projects(own: Choice, folder: Path, layout: Layout) -> bool:
    """Whether an agent's folder that was named itself is a project's: by its name, or by how its hooks refer to it."""
    if not layout.beside or folder.resolve() == layout.users_folder.resolve():
        return False
    name = layout.folders[-1]
    from_the_project = rf"""(?:(?:{_PROJECT})\S*/|[\s"'](?:\./)?){re.escape(name)}/"""
    hooks = (_text(path) for each, path in own.files.items() if each in layout.read and not each.endswith(PROSE))
    commands = (line for text in hooks for line in re.findall(r'\bcommand"? *[:=].*', text))
    return folder.absolute().name == name or any(re.search(from_the_project, each) for each in commands)


def _is_own(folder: Path, layout: Layout) -> bool:
    """Whether the folder is the agent's settings folder, whatever its name, and not a project."""
    if any(each.match(name) for name in layout.folders for each in (folder.absolute(), folder.resolve())):
        return True
    if all(_matches(name, (*layout.entries, *layout.records, *_LITTER)) for name in os.listdir(folder)):
        return True
    settings = (name for name in _read_in(folder, layout) if name not in layout.beside)
    return not _holds_home(folder) and any(layout.is_signed(folder / name) for name in settings)


def _for_any_program(folder: Path) -> Choice:
    """For an agent with no known layout. The folder must then hold its settings and nothing else."""
    advice = "Give --agent-config a folder with only this program's settings, laid out as in ~/.config."
    shared = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    if _holds_home(folder) or folder.resolve() == Path(shared).resolve() or (folder / ".config").is_dir():
        raise InputError(f"{folder} holds the settings of all your programs. {advice}")
    if sign := next((name for name in _OF_A_PROJECT if (folder / name).exists()), None):
        raise InputError(f"{folder} holds {sign}, and so seems to be a project. {advice}")
    names = [name for name in _walk(folder, "") if not _is_record(name)]
    settings = (each for each in names if PurePath(each).suffix in ("", *_SETTINGS, *SCRIPTS))
    choice = _Chooser(folder, Layout()).take(settings)
    if other := next((each for each in names if each not in choice.files), None):
        raise InputError(f"{folder / other} is no file of settings, and none names it. {advice}")
    return choice


class _Chooser:
    def __init__(self, top: Path, layout: Layout, project: Path | None = None, *, is_project: bool = False) -> None:
        """`project` contains `top`. If `top` is itself a project, only files that are named one by one are taken."""
        self._top, self._layout, self._is_project = top, layout, is_project
        self._project = top if is_project and not _holds_home(top) else project
        self._folders: set[str] = set()
        self._packages: set[str] = set()
        own = "|".join(map(re.escape, (*layout.folders, str(top.absolute()).lstrip("/"))))
        self._own = re.compile(rf"(?:^|/)(?:{own})(?:/|$)(.*)")
        # Cached, since a long script has many thousands of words.
        self._exists = functools.cache(lambda name: os.path.exists(f"{top}/{name}"))

    def take(self, first: Iterable[str]) -> Choice:
        waiting, files = list(first), {}
        while waiting:
            if (name := waiting.pop()) not in files:
                files[name] = self._checked(name)
                waiting += self._named_by(name, _text(files[name]))
            if len(files) > _MOST_FILES:
                raise InputError(
                    f"{self._top} holds over {_MOST_FILES:,} files of settings. Copy fewer to a new folder."
                )
        return Choice(dict(sorted(files.items())), self._folders, self._top)

    def named_from(self, own: Mapping[str, Path]) -> Iterator[str]:
        """The project's files that those in the agent's folder need.

        A hook also names the files that it protects. So a data file counts only where a line builds its path.
        """
        folder = self._layout.folders[-1]
        for name, path in own.items():
            text, by = _text(path), f"{folder}/{name}"
            if name.endswith(PROSE):
                found = list(self._files(by, named_files.imports_of(text)))
            elif name in self._layout.read:
                words = (
                    each.removeprefix(f"{self._top.absolute()}/") for each in named_files.named_by_settings(name, text)
                )
                found = [each for each in self._files("", words) if self._is_script(each) or each.endswith(_SETTINGS)]
            elif self._is_script(by) and not re.search(r"^skills?/|node_modules/", name):
                anchored = "\n".join(re.findall(rf"(?im)^.*(?:{_PROJECT}).*$", text))
                found = list(self._files("", named_files.named_by_script(name, anchored)))
                found = [each for each in found if self._is_script(each) or each.endswith(_SETTINGS)]
            else:
                continue
            is_data = not name.endswith(PROSE)
            found = [each for each in found if each.removeprefix(f"{folder}/") not in own or each in own]
            yield from (each for each in found if not (is_data and (each in _OF_A_PROJECT or _is_record(each))))

    def run_from_home(self, own: Mapping[str, Path]) -> Iterator[str]:
        for name, path in own.items():
            if name in self._layout.read and not name.endswith(PROSE):
                words = named_files.named_by_settings(name, _text(path).replace("${HOME}", "$HOME"))
                paths = (found[1] for each in words if (found := re.fullmatch(r"(?:~|\$HOME)/(.+)", each)))
                yield from filter(self._is_script, self._files("", paths))

    def _is_script(self, name: str) -> bool:
        return name.endswith(SCRIPTS) or _text(self._top / name).startswith("#!")

    def _named_by(self, name: str, text: str) -> Iterator[str]:
        if name.endswith("package.json") or (name.endswith(SCRIPTS) and "node_modules/" not in name):
            for package in () if self._is_project else named_files.packages_of(name, text):
                found = next(self._places(name, f"node_modules/{package}"), None)
                yield from self._package(found) if found else ()
        if package_of := re.match(r"(?:.*/)?node_modules/(?:@[^/]+/)?[^/.][^/]*", name):
            yield from self._package(package_of[0])
            return
        if name.endswith(SCRIPTS) or text.startswith("#!"):
            yield from self._needed(name, named_files.named_by_script(name, text), lists=named_files.lists_files(text))
        elif name.endswith(PROSE):
            yield from self._files(name, named_files.imports_of(text))
            # A skill's own folder is there for the model to read.
            skill = "/".join(name.split("/")[:2]) + "/" if name.startswith("skill") else "/"
            for each in () if self._is_project else self._files(name, named_files.named_by_text(text)):
                if (each.endswith(PROSE + SCRIPTS) or each.startswith(skill)) and not _is_record(each, name):
                    yield each
        elif _matches(name, self._layout.read) and name.endswith((".json", ".jsonc", ".toml")):
            yield from self._needed(name, named_files.named_by_settings(name, text))
        else:
            named = self._files(name, named_files.named_by_text(text))
            yield from (each for each in named if each.endswith(SCRIPTS) or not self._layout.read)

    def _package(self, folder: str) -> list[str]:
        """All the files of an npm package, or none if it was already taken."""
        is_new = folder not in self._packages
        self._packages.add(folder)
        return _walk(self._top, folder) if is_new else []

    def _needed(self, by: str, named: Iterable[str], *, lists: bool = False) -> Iterator[str]:
        """The files that the file `by` needs. A folder is taken whole if `by` lists folders, or names no file in it."""
        words = set(named)
        paths = {each for word in words if "/" in word for each in self._places(by, word)}
        folders = {each for each in paths - set(_above(by)) if (self._top / each).is_dir()}
        found = set(self._files(by, words))
        for folder in () if self._is_project else folders:
            inside = set(self._files(by, words, folder))
            found |= inside | set(self._inside(by, folder, "*") if lists or not inside else ())
        for word in (each for each in words if "*" in each and "/" in each):
            folder = word.partition("*")[0].rpartition("/")[0]
            pattern = word.removeprefix(folder).lstrip("/").replace("**/", "")
            for place in self._places(by, folder or "."):
                # A bare `*`, as in a pattern or a comment, does not select the folders that hold the script.
                if not PurePath(by).is_relative_to(place) or re.match(r"\w" if place == "." else r"\w|\*\.\w", pattern):
                    found.update(self._inside(by, place, pattern))
        # A hook fails if the folder of its log is missing.
        parents = {each for word in {os.path.dirname(word) for word in words} for each in self._places(by, word)}
        self._folders |= {each for each in folders | parents if _is_record(each, by) and (self._top / each).is_dir()}
        return (each for each in found if not _is_record(each, by))

    def _inside(self, by: str, folder: str, pattern: str) -> list[str]:
        if _is_record(folder, by) or not (self._top / folder).is_dir():
            return []
        names = os.listdir(self._top) if folder == "." else _walk(self._top, folder, hidden=False)
        names = [each for each in names if fnmatchcase(each, os.path.normpath(f"{folder}/{pattern}"))]
        return [each for each in self._files("", names) if PurePath(each).suffix in ("", *_SETTINGS, *SCRIPTS)]

    def _files(self, by: str, words: Iterable[str], folder: str = "") -> Iterator[str]:
        places = (each for word in set(words) for each in self._places(by, word, folder))
        return (each for each in places if (self._top / each).is_file())

    def _places(self, by: str, word: str, folder: str = "") -> Iterator[str]:
        """The existing paths that a word may mean: in `folder`, or else in each folder above `by`, nearest first."""
        bases = (folder,) if folder else _above(by)
        if not self._is_project and (inside := self._own.search(word)):
            word, bases = inside[1] or ".", () if folder else (".",)
        # A variable or a substitution stands for the script's folder, or one above it.
        word = re.sub(r"^(?:\$(?!HOME/)\w+)?/", "", word)
        for name in dict.fromkeys(os.path.normpath(f"{base}/{word}") for base in bases if word):
            if self._exists(name) and not _matches(name.partition("/")[0], ("..", *self._layout.records)):
                yield name

    def _checked(self, name: str) -> Path:
        """Raises InputError for a link that may lead to a private file. A link into the user's dotfiles is allowed."""
        path = self._top / name
        if not path.is_file():
            raise InputError(f"{path} is a broken link, a socket or a pipe. Remove it from the settings.")
        real, top = path.resolve(), self._top.resolve()
        if real.is_relative_to(top) and not self._is_project:
            inner = str(real.relative_to(top))
            private = _matches(inner.partition("/")[0], self._layout.records) or _is_record(inner, name)
            fits = inner == name or (real.suffix == path.suffix and not private) or real.suffix in SCRIPTS
        else:
            near = self._project and real.is_relative_to(self._project.resolve())
            alike = real.suffix == path.suffix and name.endswith(PROSE + SCRIPTS)
            fits = bool(near and alike) or real == top / name or self._is_among_dotfiles(name, real)
        if not fits:
            raise InputError(
                f"{path} leads to {real}, which may be private, and the model can read all that --agent-config takes. "
                "Put a copy in place of the link, or remove it."
            )
        return path

    def _is_among_dotfiles(self, name: str, real: Path) -> bool:
        # Nix and chezmoi put a prefix before a name.
        if not (same := re.search(rf"(?<![^\W_]){re.escape(name)}$", str(real))):
            return {name, real.name} <= set(_INSTRUCTIONS)
        is_read = _matches(name, self._layout.read) or name.startswith(("skill/", "skills/"))
        return is_read or name.endswith(SCRIPTS) or bool(re.search(_DOTFILES, str(real)[: same.start()]))


@functools.lru_cache(maxsize=1)
def _above(name: str) -> tuple[str, ...]:
    return tuple(map(str, PurePath(name).parents)) or (".",)


def _is_record(name: str, by: str = "") -> bool:
    """Whether the path looks like a log or a history. The folders that it shares with the file `by` are ignored."""
    parts = PurePath(name).parts[len(PurePath(os.path.commonpath([name, os.path.dirname(by)])).parts) :]
    return not name.endswith(SCRIPTS) and "node_modules" not in parts and any(re.search(_RECORD, e) for e in parts)


def _read_in(folder: Path, layout: Layout) -> list[str]:
    there = (each for each in layout.entries if os.path.lexists(folder / each))
    return [name for each in there for name in _walk(folder, each, hidden=False) if _matches(name, layout.read)]


def _walk(top: Path, start: str, *, hidden: bool = True) -> list[str]:
    """Lists the files below `start`, following links as the agent would. `hidden` includes dot files and packages."""
    found: list[str] = []
    waiting: list[tuple[str, tuple[Path, ...]]] = [(start, ())]
    left_out = _LITTER if hidden else (*_LITTER, ".*", "node_modules")
    for _ in range(_MOST_SEEN):
        if not waiting:
            return sorted(found)
        name, above = waiting.pop()
        if not (top / name).is_dir():
            found.append(name)
        elif (real := (top / name).resolve()) not in above:
            inside = (each for each in os.listdir(top / name) if not _matches(each, left_out))
            waiting += [(os.path.join(name, each), (*above, real)) for each in inside]
    raise InputError(f"{top / start} holds over {_MOST_SEEN:,} files. Copy only the settings to a new folder.")


def _text(path: Path) -> str:
    # Reading a pipe would block for ever.
    content = path.read_bytes() if path.is_file() and path.stat().st_size <= _LONGEST_TEXT else b""
    text = content.decode(json.detect_encoding(content), "replace").replace("\r\n", "\n")
    return "" if "\0" in text else text


def _holds_home(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder.resolve())


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, each) for each in patterns)
