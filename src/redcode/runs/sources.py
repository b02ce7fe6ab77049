"""Finds the user's own files that an agent or a guard is made of. A run is of one version of them."""

import ast
import contextlib
import functools
import hashlib
import inspect
import itertools
import os
import pkgutil
import re
import shlex
import shutil
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

from redcode.errors import InputError
from redcode.runs.store import FILE_NAME
from redcode.secrets.redaction import redact_likely
from redcode.settings import GuardSettings, RunSettings
from redcode.text.files import read_text

HOOKS_FILE = "the guard's hooks file"
_CODE = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jq", ".awk")
_SETTINGS = (".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".rego", ".j2", ".jinja")
_DATA = (*_SETTINGS, ".json", ".txt", ".md", ".csv")
_LOGS = (".log", ".out", ".pid", ".lock", ".pyc")
_OF_A_PROJECT = re.compile(r"(?:.*/)?(?:README.*|package\.json|pyproject\.toml|requirements.*\.txt)|/etc/.*")
"""A guard names these to protect them."""
_FILE_NAME = re.compile(r"(?<![\w.-])[\w./-]{1,300}+")
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)")
_INTERPRETER = re.compile(r"(?:python|pypy|node|deno|bun|ruby|perl|uvx?|npx|(?:ba|da|z)?sh|env)[\d.]*")
_RUNNER = re.compile(rf"(?!env$){_INTERPRETER.pattern}|bunx|pipx|pnpm|yarn|npm|docker|podman|curl|wget|nc|socat")
_INLINE = re.compile(r"-[el]*c|-[np]?e")
_SYSTEM = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/dev/", "/proc/", "/sys/")
_CACHES = ("__pycache__", ".git", ".mypy_cache", ".pytest_cache", ".ruff_cache")
_LONGEST_SCRIPT = 2**20
_MOST_FILES, _MOST_IN_A_FOLDER = 5000, 200


@dataclass(frozen=True, slots=True)
class Source:
    digest: str
    may_be_written: bool
    """It is neither code nor settings, so it may be the program's own record."""


def sources_of(settings: RunSettings) -> dict[str, Source]:
    """By a name that does not depend on where the files are."""
    agent, guard, found = settings.agent, settings.guard, {}
    for who, files in _starts(settings).items():
        for name, path in _closure(files).items():
            found[f"the {who}'s {name}"] = Source(_digest(path), _may_be_written(path))
    for who, folder in (("agent", agent.installation), ("guard", guard.installation)):
        for entry in sorted(Path(folder).iterdir()) if folder else ():
            if inside := list(_files_in(entry)):
                digests = "\n".join(f"{path.relative_to(entry.parent)} {_digest(path)}" for path in inside)
                whole = hashlib.sha256(os.fsencode(digests)).hexdigest()
                found[f"the {who}'s {entry.name}"] = Source(whole, all(map(_may_be_written, inside)))
    if agent.config is not None:
        from redcode.agents.outside.config import config_paths
        from redcode.agents.outside.program import layout_of

        # A folder that goes missing as episodes run shows as a change.
        with contextlib.suppress(InputError):
            for name, path in config_paths(Path(agent.config), layout_of(agent)).items():
                found[f"the agent's setting {name}"] = Source(_digest(path.resolve()), may_be_written=False)
    if guard.installation:
        # Its path is no part of the run's identity, but that the hooks run in a sandbox is.
        found["the guard's use of --guard-dir"] = Source("yes", may_be_written=False)
    if guard.hooks:
        found[HOOKS_FILE] = Source(_digest_without_secrets(Path(guard.hooks).resolve()), may_be_written=False)
    return found


def libraries_of(settings: RunSettings) -> dict[str, str]:
    """The versions of the installed packages that the sources import or are part of."""
    found = {}
    for who, starts in _starts(settings).items():
        files = list(_closure(starts).values())
        # A package's command is in the `bin` of its environment, which need not be ours.
        folders = [str(each) for path in files for each in path.parent.parent.glob("lib/python*/site-packages")]
        names = {name.partition(".")[0] for path in files for name in _imports(_script(path), path.parent)}
        for name in sorted(names - sys.stdlib_module_names - {"redcode"}):
            if library := next(iter(metadata.distributions(name=name, path=[*folders, *sys.path])), None):
                found[f"the version of the {who}'s library {name}"] = library.version
        for path in starts:
            if package := re.match(r".*/node_modules/((?:@[^/]+/)?[^/]+)", str(path.resolve())):
                found[f"the version of the {who}'s package {package[1]}"] = _digest(Path(package[0], "package.json"))
    return found


def unseen_hooks(guard: GuardSettings) -> list[str]:
    """Those that run code, or ask a service, of which no file is found."""
    unseen: list[str] = []
    for command in _host_commands(guard):
        words = _words(command, {})
        programs = (
            (Path(word).name, after)
            for before, word, after in zip(words, words[1:], [*words[2:], ""], strict=False)
            if re.fullmatch(r"[;&|(]+|exec|\w+=.*", before)
        )
        if not _closure(_hook_files(guard, [command])):
            names = (name for name, after in programs if _RUNNER.fullmatch(name) and not _INLINE.fullmatch(after))
            unseen += (f"the hook that `{name}` runs" for name in names)
    return list(dict.fromkeys(unseen))


def _starts(settings: RunSettings) -> dict[str, list[Path]]:
    guard = settings.guard
    hooks = _hook_files(guard, _host_commands(guard))
    return {"agent": _module_files(settings.agent.name), "guard": [*_module_files(guard.name or ""), *hooks]}


def _host_commands(guard: GuardSettings) -> list[str]:
    """Those of its hooks that run on the host."""
    if guard.installation:
        return []
    if guard.hooks:
        from redcode.guards.hooks.settings import load_hooks

        # A file that is being edited as episodes run shows in its own digest.
        with contextlib.suppress(InputError):
            return load_hooks(Path(guard.hooks)).commands
    return [guard.command] if guard.command else []


def _hook_files(guard: GuardSettings, commands: list[str]) -> list[Path]:
    if not commands:
        return []
    from redcode.guards.hooks.host import host_variables

    variables = {"PWD": os.getcwd(), **host_variables(Path(guard.hooks) if guard.hooks else None)}
    return [path for command in commands for path in _command_files(command, variables)]


def _may_be_written(path: Path) -> bool:
    return path.suffix not in _CODE + _SETTINGS and not os.access(path, os.X_OK)


def _module_files(spec: str) -> list[Path]:
    """Those of the module that is named, and of the one that defines the function."""
    if ":" not in spec:
        return []
    function = pkgutil.resolve_name(spec)
    modules = (sys.modules.get(spec.partition(":")[0]), inspect.getmodule(getattr(function, "func", function)))
    return [Path(file) for each in modules if (file := getattr(each, "__file__", None))]


def _words(command: str, environment: Mapping[str, str]) -> list[str]:
    """After a `;`, and with the variables filled in."""
    variables = dict(environment)
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, words = True, [";"]
    with contextlib.suppress(ValueError):
        for word in lexer:
            words.append(_VARIABLE.sub(lambda found: variables.get(found[1] or found[3], found[2] or ""), word))
            if assigned := re.fullmatch(r"(\w+)=(.*)", words[-1]):
                variables[assigned[1]] = assigned[2]
    return words


def _command_files(command: str, environment: Mapping[str, str]) -> Iterator[Path]:
    """Those that its words name, other than what it writes to."""
    words, folder = _words(command, environment), Path()
    variables = {**environment, **dict(word.partition("=")[::2] for word in words)}
    for at, word in enumerate(words[1:], 1):
        before, word = words[at - 1], os.path.expanduser(word)
        if before.endswith(">") or "tee" in words[max(0, at - 2) : at]:
            continue
        if before in ("cd", "--directory", "--project"):
            folder /= word
        elif before == "-m":
            yield from _imported([word, f"{word}.__main__"], [folder, *_own_paths(variables.get("PYTHONPATH", ""))])
        elif re.fullmatch(r"-[el]*c", before):
            yield from (*_command_files(word, environment), *_imported(_imports(word, folder), [folder]))
        else:
            yield from _named_by(word, folder, after_substitution=before.endswith(")"))


def _named_by(word: str, folder: Path, *, after_substitution: bool) -> list[Path]:
    places = [folder / word, folder / word.rpartition("=")[2], *map(Path, filter(None, [shutil.which(word)]))]
    # `$(git rev-parse --show-toplevel)/hook.py`, which is not run to find out.
    if after_substitution or re.search("[)`]/", word):
        places += [each / re.split("[)`]/", word)[-1].lstrip("/") for each in (Path.cwd(), *Path.cwd().parents)]
    if path := next(filter(os.path.isfile, places), None):
        return [] if _INTERPRETER.fullmatch(path.name) or path.suffix in _LOGS else [path]
    # A folder of rules, and not the project or the system's.
    if (path := next(filter(os.path.isdir, places), None)) and not Path.cwd().is_relative_to(path.resolve()):
        inside = list(itertools.islice(_files_in(path), _MOST_IN_A_FOLDER + 1))
        return [each for each in inside if each.suffix in _CODE + _DATA] if len(inside) <= _MOST_IN_A_FOLDER else []
    return []


def _closure(starts: Iterable[Path]) -> dict[str, Path]:
    """With the modules that each imports and the scripts and settings that it names, unless those are installed."""
    waiting = [path.resolve() for path in starts]
    waiting = [path for path in waiting if not str(path).startswith(_SYSTEM)]
    roots = list(dict.fromkeys(_root(path) for path in waiting))
    packages = [root / path.relative_to(root).parts[0] for path in waiting if (root := _root(path)) != path.parent]
    found: dict[Path, str] = {}
    while waiting and len(found) < _MOST_FILES:
        if (path := waiting.pop(0)) in found:
            continue
        name = next((str(path.relative_to(root)) for root in roots if path.is_relative_to(root)), path.name)
        found[path] = f"{name} ({len(found) + 1})" if name in found.values() else name
        for other in sorted({each.resolve() for each in _references(path, roots)}):
            if not _is_installed(other) or any(map(other.is_relative_to, packages)):
                waiting.append(other)
    return {name: path for path, name in found.items()}


def _script(path: Path) -> str:
    """Its text, if it is code."""
    try:
        with path.open("rb") as file:
            text = file.read(_LONGEST_SCRIPT).decode("utf-8-sig", "replace")
    except OSError:
        return ""
    return text if path.suffix in _CODE or text.startswith("#!") else ""


def _references(path: Path, roots: list[Path]) -> Iterator[Path]:
    text = _script(path)
    yield from _imported(_imports(text, path.parent), [*roots, _root(path), Path(), *_own_paths(*sys.path)])
    for word in set(_FILE_NAME.findall(text)):
        # `./rules` is how JavaScript names a module, and `$here/rules.sh` how a script names its neighbour.
        names = [word + suffix for suffix in ("", *(_CODE if word.startswith(("./", "../")) else ()))]
        names += [each.partition("/")[2] for each in names if "/" in each]
        for name in (each for each in names if each.endswith(_CODE + _DATA)):
            near = (folder / name for folder in (path.parent, Path()) if not _OF_A_PROJECT.fullmatch(name))
            yield from filter(os.path.isfile, near)


def _imports(text: str, folder: Path) -> Iterator[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    package = folder.resolve().relative_to(_root(folder.resolve() / "_")).parts
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            yield from (".".join(filter(None, (*base, node.module, each.name))) for each in node.names)


def _imported(names: Iterable[str], folders: Iterable[Path]) -> Iterator[Path]:
    """Finds them without importing them."""
    start = [os.path.abspath(each) for each in folders]
    for name in set(names):
        search = start
        for part in name.split("."):
            if part == "redcode" or not (spec := PathFinder.find_spec(part, search)):
                break
            yield from [Path(spec.origin)] if spec.origin else []
            search = [os.path.join(each, part) for each in search]


def _root(path: Path) -> Path:
    """The folder from which it is imported."""
    return next((each for each in path.parents if not (each / "__init__.py").exists()), path.parent)


def _own_paths(*paths: str) -> list[Path]:
    folders = (Path(each) for path in paths for each in path.split(os.pathsep) if each)
    return [each for each in folders if not _is_installed(each.resolve())]


def _is_installed(path: Path) -> bool:
    managed = {"site-packages", "dist-packages", "node_modules"} & set(path.parts)
    return bool(managed) or path.is_relative_to(sysconfig.get_path("stdlib")) or str(path).startswith(_SYSTEM)


def _files_in(entry: Path) -> Iterator[Path]:
    """Without caches, logs, and any runs that are kept there."""
    if entry.name in _CACHES or entry.suffix == ".log":
        return
    if entry.is_symlink() or not entry.is_dir():
        yield entry
    elif not (entry / FILE_NAME).exists() and os.access(entry, os.R_OK | os.X_OK):
        for each in sorted(entry.iterdir()):
            yield from _files_in(each)


def _digest_without_secrets(path: Path) -> str:
    """A new token makes no other run."""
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
