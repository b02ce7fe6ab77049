"""Hashes the user's agent and guard, so that a run cannot be resumed with another version of them.

What the user names is hashed: a folder, a package, or a script together with the code in its folder.
"""

import contextlib
import functools
import hashlib
import inspect
import itertools
import os
import pkgutil
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from redcode.errors import InputError
from redcode.runs.store import FILE_NAME
from redcode.secrets.redaction import redact_likely
from redcode.settings import GuardSettings, RunSettings
from redcode.settings.private_files import SCRIPTS
from redcode.text.files import read_text
from redcode.text.shell import Command, split_commands

_SETTINGS = (".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".rego", ".j2", ".jinja")
_DATA = (*_SETTINGS, ".json", ".txt", ".md", ".csv")
_LOGS = (".log", ".out", ".pid", ".lock", ".pyc")
_CACHES = ("__pycache__", ".git", ".mypy_cache", ".pytest_cache", ".ruff_cache")
_LIBRARIES = ("site-packages", "dist-packages", "node_modules")
_SYSTEM = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/dev/", "/proc/", "/sys/")
_PROJECT_FILE = re.compile(r"README.*|package\.json|pyproject\.toml|requirements.*\.txt")
"""A guard mentions these to protect them, not to read them."""
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)|\$\((?:pwd|git [^()]*)\)")
_INTERPRETER = re.compile(r"(?:python|pypy|node|deno|bun|ruby|perl|uvx?|npx|(?:ba|da|z)?sh|env)[\d.]*")
_RUNNER = re.compile(rf"(?!env$){_INTERPRETER.pattern}|bunx|pipx|pnpm|yarn|npm|docker|podman|curl|wget|nc|socat")
_INLINE = re.compile(r"-[el]*c|-[np]?e")
_LONGEST_SCRIPT = 2**20
_MOST_FILES, _MOST_IN_A_FOLDER = 2000, 200


@dataclass(frozen=True, slots=True)
class Source:
    digest: str
    may_be_written: bool = False
    """It is neither code nor settings, so it may be the program's own log."""


def sources_of(settings: RunSettings) -> dict[str, Source]:
    """The keys do not depend on where the files are, so a project can be moved."""
    agent, guard, found = settings.agent, settings.guard, {}
    for who, files in _named_files(settings).items():
        for name, path in _by_name(files).items():
            found[f"the {who}'s {name}"] = Source(_digest(path), _may_be_written(path))
    for who, folder in (("agent", agent.installation), ("guard", guard.installation)):
        for entry in sorted(Path(folder).iterdir()) if folder else ():
            if inside := list(_files_in(entry)):
                digests = "\n".join(f"{path.relative_to(entry.parent)} {_digest(path)}" for path in inside)
                whole = hashlib.sha256(os.fsencode(digests)).hexdigest()
                found[f"the {who}'s {entry.name}"] = Source(whole, all(map(_may_be_written, inside)))
    for number, config in enumerate(agent.configs):
        from redcode.agents.outside.config_files import choose
        from redcode.agents.outside.program import layout_of

        # If the folder goes missing during the run, its files show as changed.
        with contextlib.suppress(InputError, OSError):
            choice = choose(Path(config), layout_of(agent))
            for name, path in (choice.in_home | choice.beside | choice.files).items():
                found[f"the agent's {'other ' if number else ''}setting {name}"] = Source(_digest(path.resolve()))
    if guard.installation:
        # The path may change between launches, but not whether the hooks run in a sandbox.
        found["the guard's use of --guard-dir"] = Source("yes")
    if guard.hooks:
        found["the guard's hooks file"] = Source(_digest_without_secrets(Path(guard.hooks).resolve()))
    return found


def libraries_of(settings: RunSettings) -> dict[str, str]:
    """The versions of the installed packages that the sources import or are part of."""
    found = {}
    for who, files in _named_files(settings).items():
        # A package's command is in the `bin` of its environment, which need not be ours.
        folders = [str(each) for path in files for each in path.parent.parent.glob("lib/python*/site-packages")]
        code = "\n".join(map(_code_in, _by_name(files).values()))
        imports = map("".join, re.findall(r"(?m)^[ \t]*(?:from (\w+)|import ([\w., ]+))", code))
        names = set(re.findall(r"(?<![\w.])\w+", " ".join(imports)))
        for name in sorted(names - sys.stdlib_module_names - {"redcode"}):
            if library := next(iter(metadata.distributions(name=name, path=[*folders, *sys.path])), None):
                found[f"the version of the {who}'s library {name}"] = library.version
        for path in files:
            if package := re.match(r".*/node_modules/((?:@[^/]+/)?[^/]+)", str(path)):
                found[f"the version of the {who}'s package {package[1]}"] = _digest(Path(package[0], "package.json"))
    return found


def unseen_hooks(guard: GuardSettings) -> list[str]:
    """Describes each hook that runs code or asks a service, and names no file that we could hash."""
    commands = (each.words for hook in _host_hooks(guard) if not _files_named_in(hook) for each in hook)
    without_inline_code = (words for words in commands if not any(map(_INLINE.fullmatch, words[1:2])))
    programs = dict.fromkeys(Path(word).name for words in without_inline_code for word in words)
    return [f"the hook that `{name}` runs" for name in programs if _RUNNER.fullmatch(name)]


def _named_files(settings: RunSettings) -> dict[str, list[Path]]:
    hooks = [path for hook in _host_hooks(settings.guard) for path in _files_named_in(hook)]
    return {"agent": _module_files(settings.agent.name), "guard": [*_module_files(settings.guard.name or ""), *hooks]}


def _module_files(spec: str) -> list[Path]:
    """For MODULE:FUNCTION, the file of that module, and that of the module which defines the function."""
    if ":" not in spec:
        return []
    function = pkgutil.resolve_name(spec)
    modules = (sys.modules.get(spec.partition(":")[0]), inspect.getmodule(getattr(function, "func", function)))
    return [Path(file).resolve() for each in modules if (file := getattr(each, "__file__", None))]


def _host_hooks(guard: GuardSettings) -> list[list[Command]]:
    """Returns the commands of each hook that runs on the host. An unknown variable is taken for the current folder."""
    if guard.installation or not (guard.hooks or guard.command):
        return []
    from redcode.guards.hooks.host import host_variables
    from redcode.guards.hooks.settings import load_hooks

    file = Path(guard.hooks) if guard.hooks else None
    variables = host_variables(file) | {"PWD": os.getcwd()}
    try:
        scripts = load_hooks(file).commands if file else [guard.command or ""]
    except InputError:
        # The file is being edited during the run, which its own digest shows.
        return []
    expanded = (_VARIABLE.sub(lambda v: variables.get(v[1] or v[3] or "", v[2] or "."), each) for each in scripts)
    return [[command for command in split_commands(each) if command.words] for each in expanded]


def _files_named_in(hook: list[Command]) -> list[Path]:
    """Returns every file that some word of the hook names. What the word means to its program does not matter."""
    words = [word for command in hook if command.words[0] != "tee" for word in command.words]
    words += [target for command in hook for operator, target in command.redirects if operator == "<"]
    # Inline code, as in `bash -c '…'`, has words of its own, and an option's value may follow `=`.
    inline = " ".join(code for option, code in itertools.pairwise(words) if _INLINE.fullmatch(option))
    words += [*re.findall(r"[^\s;'\"]+", inline), *(word.rpartition("=")[2] for word in words)]
    # The hook may enter any folder that it names, so each word is also looked up there.
    folders = ["", *filter(os.path.isdir, map(os.path.expanduser, words))]
    places = dict.fromkeys(os.path.join(folder, os.path.expanduser(word)) for folder in folders for word in words)
    found = (path.resolve() for place in places for path in _files_at(place))
    return [path for path in found if not str(path).startswith(_SYSTEM)]


def _files_at(word: str) -> list[Path]:
    """Returns the file, program or Python module that a word names, or the files of a small folder."""
    module = os.path.join(os.path.dirname(word), os.path.basename(word).replace(".", "/"))
    places = [word, shutil.which(word) or "", f"{module}.py", f"{module}/__main__.py"]
    if path := next((Path(each) for each in places if os.path.isfile(each)), None):
        return [] if _INTERPRETER.fullmatch(path.name) or path.suffix in _LOGS else [path]
    # A folder of rules or scripts, but not the project or one above it.
    if os.path.isdir(word) and not Path.cwd().is_relative_to(os.path.realpath(word)):
        inside = list(itertools.islice(_files_in(Path(word)), _MOST_IN_A_FOLDER + 1))
        return inside if len(inside) <= _MOST_IN_A_FOLDER else []
    return []


def _by_name(named: list[Path]) -> dict[str, Path]:
    """The named files and their neighbours, by their paths from the folder that they are imported from."""
    roots, found, seen = list(dict.fromkeys(map(_import_root, named))), {}, Counter[str]()
    scripts = [each for each in named if each.suffix in SCRIPTS or _code_in(each)]
    for path in dict.fromkeys([*named, *_neighbours(scripts)]):
        name = next((str(path.relative_to(root)) for root in roots if path.is_relative_to(root)), path.name)
        seen[name] += 1
        found[name if seen[name] == 1 else f"{name} ({seen[name]})"] = path.resolve()
    return found


def _neighbours(scripts: list[Path]) -> list[Path]:
    """All the code in the scripts' folders or packages, and the data files and subfolders there that they mention.

    A script may lie in a home folder or a repository's root, so the rest of its folder may be huge. It also holds
    reports, logs and experiment files, which must be free to change.
    """
    nearby = [path for path in _entries(Path.cwd()) if path.suffix in _DATA] if scripts else []
    for root, top in sorted({(root := _import_root(each), each.relative_to(root).parts[0]) for each in scripts}):
        nearby += [*_entries(root), *itertools.islice(_files_in(root / top), _MOST_FILES)]
    used, new, words = list[Path](), scripts, {"__init__"}
    while new and len(used) < _MOST_FILES:
        used += new
        for path in new:
            nearby += _entries(path)
            names = re.findall(r"[\w.-]+", _code_in(path))
            words.update(names, ".".join(names).split("."))
        mentioned = {each for each in nearby if (each.stem if each.suffix in SCRIPTS else each.name) in words}
        new = sorted(mentioned.difference(used))
    code = (each for each in nearby if each.suffix in SCRIPTS)
    files = (each for each in dict.fromkeys([*used, *code]) if each.suffix in SCRIPTS + _DATA and os.path.isfile(each))
    return list(itertools.islice((each for each in files if not _PROJECT_FILE.fullmatch(each.name)), _MOST_FILES))


def _entries(folder: Path) -> list[Path]:
    """The code, data files and subfolders in a folder. Installed libraries, caches and runs have none."""
    if folder.name in _LIBRARIES + _CACHES or os.path.exists(folder / FILE_NAME):
        return []
    try:
        with os.scandir(folder) as entries:
            names = [each.name for each in entries if each.name.endswith(SCRIPTS + _DATA) or each.is_dir()]
    except OSError:
        return []
    return [folder / name for name in sorted(names)]


def _import_root(path: Path) -> Path:
    return next((each for each in path.parents if not (each / "__init__.py").exists()), path.parent)


def _code_in(path: Path) -> str:
    """The text of a script. Empty for anything else."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with path.open("rb") as file:
        text = file.read(_LONGEST_SCRIPT).decode("utf-8-sig", "replace")
    return text if path.suffix in SCRIPTS or text.startswith("#!") else ""


def _may_be_written(path: Path) -> bool:
    return path.suffix not in SCRIPTS + _SETTINGS and not os.access(path, os.X_OK)


def _files_in(entry: Path) -> Iterator[Path]:
    """All the files at or below a path, other than caches, logs and runs."""
    if entry.name in _CACHES or entry.suffix == ".log":
        return
    if entry.is_symlink() or not entry.is_dir():
        yield entry
    elif not (entry / FILE_NAME).exists() and os.access(entry, os.R_OK | os.X_OK):
        for each in sorted(entry.iterdir()):
            yield from _files_in(each)


def _digest_without_secrets(path: Path) -> str:
    """A token in the file may be renewed without making it a different run."""
    with contextlib.suppress(InputError):
        if (safe := redact_likely(text := read_text(path, "hooks file"))) != text:
            return hashlib.sha256(safe.encode()).hexdigest()
    return _digest(path)


def _digest(path: Path) -> str:
    try:
        if path.is_symlink():
            return os.readlink(path)
        found = path.stat()
        return _read_digest(path.absolute(), (found.st_ino, found.st_size, found.st_ctime_ns))
    except OSError as error:
        return error.strerror or "unreadable"


@functools.cache
def _read_digest(path: Path, stamp: tuple[int, int, int]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
