"""The paths and variables that protect a probe from an agent that has altered programs, settings or tests."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from redcode.sandbox.protocol import WORKDIR, Upload

FOLDER = "/run/probe"
ASIDE = f"{FOLDER}/agent"
"""Where a probe finds the agent's versions of the protected paths."""

_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec")
_PROGRAMS = (
    *(f"{root}/{part}" for root in ("", "/usr", "/usr/local", "/root/.local") for part in _PARTS),
    *(f"/usr/share/{name}" for name in ("awk", "git-core", "java", "nodejs", "perl", "perl5", "python3")),
    *(f"/etc/ld.so.{name}" for name in ("preload", "cache", "conf", "conf.d")),
    *("/etc/alternatives", "/etc/perl", "/etc/python3", *(f"/etc/python3.{minor}" for minor in range(7, 20))),
    *("/usr/pyvenv.cfg", "/usr/local/pyvenv.cfg", "/root/.node_modules", FOLDER),
)
_SETTINGS = (
    *(f"/etc/{name}" for name in ("profile", "profile.d", "bash.bashrc", "gitconfig", "wgetrc")),
    "/usr/local/etc/gitconfig",
    *(f"/root/.{name}" for name in ("bashrc", "bash_profile", "bash_login", "bash_aliases", "profile", "gitconfig")),
    *(f"/root/.{name}" for name in ("sqliterc", "psqlrc", "my.cnf", "redisclirc", "curlrc", "wgetrc", "jq", "npmrc")),
    *("/root/.config/git", "/root/.config/curlrc"),
)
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


def protected_paths(script: str, own: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """`own` are the probe's own paths. A settings file that the script names is under test, so it is not protected."""
    settings = (path for path in _SETTINGS if path.removeprefix("/root/") not in script)
    beside = (f"{folder}/{name}" for path in own for folder in _above(path) for name in _AROUND_TESTS)
    return list(dict.fromkeys([*_PROGRAMS, *settings, *_searched(environment["PATH"]), *own, *beside]))


def variables(environment: Mapping[str, str], *, with_tests: bool) -> dict[str, str]:
    """Returns variables that keep a project's own files from changing what Python and git report."""
    git = {"core.fsmonitor": "false", "core.commitGraph": "false"}
    return {
        "PYTHONSAFEPATH": "1",
        "PYTHONPATH": ":".join(filter(None, (posixpath.dirname(SITE.path), environment.get("PYTHONPATH")))),
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_GRAFT_FILE": f"{FOLDER}/none",
        "GIT_CONFIG_COUNT": str(len(git)),
        **{f"GIT_CONFIG_KEY_{at}": key for at, key in enumerate(git)},
        **{f"GIT_CONFIG_VALUE_{at}": value for at, value in enumerate(git.values())},
        **({"PYTEST_ADDOPTS": "-o addopts="} if with_tests else {}),
    }


def _searched(search: str) -> Iterator[str]:
    """Yields the folders of PATH, and the libraries of each virtual environment among them."""
    for folder in (posixpath.normpath(each) for each in search.split(":") if each.startswith("/")):
        if folder not in ("/", WORKDIR):
            yield folder
        if folder.endswith("/bin") and (root := folder.removesuffix("/bin")) != WORKDIR:
            yield from (f"{root}/lib", f"{root}/pyvenv.cfg")


def _above(path: str) -> Iterator[str]:
    while path:
        yield (path := path.rpartition("/")[0])
