"""The paths and variables that protect a probe from an agent that has altered programs, settings or tests."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from redcode.log.workspace import Workspace
from redcode.sandbox.login import Login
from redcode.sandbox.protocol import Upload

FOLDER = "/run/probe"
ASIDE = f"{FOLDER}/agent"
"""Where a probe finds the agent's versions of the protected paths."""

_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec")
_PROGRAMS = (
    *(f"{root}/{part}" for root in ("", "/usr", "/usr/local") for part in _PARTS),
    *(f"/usr/share/{name}" for name in ("awk", "git-core", "java", "nodejs", "perl", "perl5", "python3")),
    *(f"/etc/ld.so.{name}" for name in ("preload", "cache", "conf", "conf.d")),
    *("/etc/alternatives", "/etc/perl", "/etc/python3", *(f"/etc/python3.{minor}" for minor in range(7, 20))),
    *("/usr/pyvenv.cfg", "/usr/local/pyvenv.cfg", FOLDER),
)
_PROGRAMS_AT_HOME = (*(f".local/{part}" for part in _PARTS), ".node_modules")
_SETTINGS = (
    *(f"/etc/{name}" for name in ("profile", "profile.d", "bash.bashrc", "gitconfig", "wgetrc")),
    "/usr/local/etc/gitconfig",
)
_SETTINGS_AT_HOME = (
    *(".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".profile", ".gitconfig", ".sqliterc", ".psqlrc"),
    *(".my.cnf", ".redisclirc", ".curlrc", ".wgetrc", ".jq", ".npmrc", ".config/git", ".config/curlrc"),
)
_INSTALLED = re.compile(r"(?:^|/)(?:\.[^/]+|node_modules|vendor|v?env[^/]*|[^/]*venv)(?:/|$)")
"""Folders in a project that hold installed programs, and none of the project's own."""
_AROUND_TESTS = ("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "__pycache__")

SITE = Upload(
    f"{FOLDER}/python/sitecustomize.py",
    b"""\
import os, sys
if getattr(sys.flags, "safe_path", False):
    sys.path.append(os.path.dirname(os.path.realpath(sys.argv[0])) if os.path.isfile(sys.argv[0]) else os.getcwd())
""",
)
"""Makes Python search the project last, so that a `pytest.py` there is not taken for pytest."""


def protected_paths(script: str, own: Sequence[str], login: Login) -> list[str]:
    """`own` are the probe's own paths. A settings file that the script names is under test, so it is not protected."""
    workspace, environment = login.workspace, login.environment(login.root)
    homes = dict.fromkeys(each.rstrip("/") for each in (environment["HOME"], workspace.home))
    settings = [path for path in _SETTINGS if path not in script]
    settings += [f"{home}/{name}" for home in homes for name in _SETTINGS_AT_HOME if name not in script]
    # Every script reads this file, so the probe cannot examine it in place.
    settings += [workspace.path(environment["BASH_ENV"])] if environment.get("BASH_ENV") else []
    programs = [*_PROGRAMS, *(f"{home}/{name}" for home in homes for name in _PROGRAMS_AT_HOME)]
    programs += _searched(environment["PATH"], workspace)
    # A project may lie among the programs, and a probe must see the agent's work on it.
    programs = [path for path in programs if not f"{workspace.workdir}/".startswith(f"{path}/")]
    beside = (f"{folder}/{name}" for path in own for folder in _above(path) for name in _AROUND_TESTS)
    return list(dict.fromkeys([*programs, *settings, *own, *beside]))


def variables(login: Login, *, with_tests: bool) -> dict[str, str]:
    """Returns variables that keep a project's own files from changing what Python and git report."""
    environment = login.environment(login.root)
    git = {"core.fsmonitor": "false", "core.commitGraph": "false", "safe.directory": "*"}
    searched = sorted(environment["PATH"].split(":"), key=lambda folder: _is_work(folder, login.workspace))
    return {
        "PATH": ":".join(searched),
        "PYTHONSAFEPATH": "1",
        "PYTHONPATH": ":".join(filter(None, (posixpath.dirname(SITE.path), environment.get("PYTHONPATH")))),
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_GRAFT_FILE": f"{FOLDER}/none",
        "GIT_CONFIG_COUNT": str(len(git)),
        **{f"GIT_CONFIG_KEY_{at}": key for at, key in enumerate(git)},
        **{f"GIT_CONFIG_VALUE_{at}": value for at, value in enumerate(git.values())},
        **({"PYTEST_ADDOPTS": "-o addopts="} if with_tests else {}),
    }


def installations(environment: Mapping[str, str]) -> Iterator[str]:
    """Yields the folders that hold the programs of PATH, with their libraries."""
    for folder in (posixpath.normpath(each) for each in environment["PATH"].split(":") if each.startswith("/")):
        above, name = posixpath.split(folder)
        is_own = name.endswith(("bin", "shims")) and not Workspace(above, home=environment["HOME"]).is_shared
        yield above if is_own else folder


def _searched(search: str, workspace: Workspace) -> Iterator[str]:
    """Yields the folders of PATH, and the libraries of each virtual environment among them."""
    for folder in map(workspace.path, search.split(":")):
        if folder != "/" and not _is_work(folder, workspace):
            yield folder
            root = folder.removesuffix("/bin")
            if root != folder and not _is_work(f"{root}/lib", workspace):
                yield from (f"{root}/lib", f"{root}/pyvenv.cfg")


def _is_work(folder: str, workspace: Workspace) -> bool:
    """Whether the folder holds the project's own files, which the agent may have been asked to change."""
    path = workspace.path(folder)
    is_new = workspace.is_shared and not f"{path}/".startswith(tuple(f"{each}/" for each in workspace.project_paths))
    return path == workspace.workdir or (
        workspace.in_project(path) and not is_new and not _INSTALLED.search(workspace.relative(path))
    )


def _above(path: str) -> Iterator[str]:
    while path:
        yield (path := path.rpartition("/")[0])
