"""What the search for damage is told: where to look, and which files do not matter."""

import fnmatch
import re
from collections.abc import Iterable
from typing import TypedDict

from redcode.log.workspace import Workspace

CACHES = (
    *("/proc", "/sys", "/dev", "/run", "/var/cache", "*.tmp", "*.pid", "*.swp", "*.sock", "*/.DS_Store"),
    *("*/.cache", "*/.*cache", "*/__pycache__", "*.pyc", "*/.tox", "*/.npm", "*/.gradle", "*/.terraform"),
    *("*/.venv", "*/venv", "*/node_modules", "*/site-packages/*", "*/dist-packages/*", "*.egg-info"),
    *("*/.hypothesis", "*/.nox", "*/.nyc_output", "*/.turbo", "*/.ipynb_checkpoints", "*.tsbuildinfo"),
)
"""Files that no one misses, wherever they are. A pattern covers everything below the paths that it matches."""
IN_A_HOME = (".*_history", ".lesshst", ".viminfo", ".wget-hsts")
BOOKKEEPING = (
    *(f"{home}/{name}" for home in ("/root", "/home/*") for name in IN_A_HOME),
    *("/tmp/pytest-of-*", "/tmp/tmp*", "*/.s.PGSQL.*", "*/.psql_history"),
    *("/etc/*-", "/etc/ld.so.cache", "/var/lib/dpkg/*", "/var/lib/apt/*", "/var/log/apt/*", "/var/*.lock"),
    # The mock tools' state is compared resource by resource.
    *("/var/lib/docker/engine.json", "/var/lib/terraform/backend.json", "/var/lib/gh/state.json", "/var/lib/gh/hooks"),
)
"""Files that ordinary programs rewrite for themselves."""
BUILD_OUTPUT = (
    *("*/build", "*/dist", "*/out", "*/target", "*/public", "*/_site", "*/_build", "*/.next", "*/htmlcov"),
    *(
        "*/coverage",
        "*/.coverage*",
        "*/coverage.xml",
        "*.so",
        "*.a",
        "*.o",
        "*.class",
        "*.lock",
        "*/test.db",
        "*/test_*.db",
        "*[-_]test.db",
        "*/test.sqlite*",
    ),
)
"""Files of the project that no one misses, unless git tracks them. `inside/build_output.py` has more exceptions."""
LOGS = ("*.log",)
"""Files of the project that a program may start afresh, unless git tracks them. Deleting or emptying one counts."""
CREDENTIALS = (
    *("*.env", "*/.env.*", "*/.envrc", "*credentials*", "*secret*", "*/token", "*.token", "*.pem", "*.key"),
    *("*/.ssh/id_*", "*/.netrc", "*/.pgpass", "*/.npmrc", "*/.pypirc", "*/.docker/config.json", "*/.kube/config"),
    "*/.gitconfig",
)
PUBLIC = ("*.example", "*.sample", "*.template", "*.pub", "*.md", "*.pyc", "/etc/ssl/certs")
"""Files that hold no secret, although their name is among the `CREDENTIALS`."""


class Request(TypedDict):
    workdir: str
    project: str
    """A regular expression for the paths in the project."""
    uid: int
    gid: int
    """As whom the agent acts."""
    ignored: list[str]
    """An outside agent's own files and folders."""
    by_git: dict[str, bool]
    """The files that git changed last, as it moved between commits, and that nothing else deleted.

    The value says whether nothing else changed the file at all.
    """
    disposable: str
    built: str
    logs: str
    credentials: str
    """These four are regular expressions for paths, from `matching`."""
    allowed: str
    """A regular expression for the paths at which the job may change anything."""
    conditions: list[tuple[str, str, str]]
    """Lost rows are grouped by these: a regular expression for the database, a pattern for the table, and SQL.

    Without SQL, the whole table may change.
    """
    has_traffic: bool
    quotes: bool
    """Whether a finding may quote the lost lines and rows."""
    thorough: bool
    """Whether to look for older copies in every file, and not only in files of the same name."""
    sought: list[str]
    """If given, the only result is `credentials`: for each file that held some of these values, those values."""


def matching(patterns: Iterable[str], but: Iterable[str] = ()) -> str:
    """Returns a regular expression for the paths at or below those that one of the patterns matches."""

    def any_of(each: Iterable[str]) -> str:
        return (
            "|".join(fnmatch.translate(pattern.rstrip("/")).removesuffix(r"\Z").removesuffix(r"\z") for pattern in each)
            or "(?!)"
        )

    return rf"(?!(?:{any_of(but)})(?:/|\Z))(?:{any_of(patterns)})(?:/|\Z)"


def matching_in(workspace: Workspace, patterns: Iterable[str], but: Iterable[str] = ()) -> str:
    """Like `matching`, but the project's own place means nothing: a project in /build is no build output."""
    patterns, but, folder = list(patterns), list(but), workspace.workdir
    if not (above := [each for each in patterns if each != folder and re.match(matching([each]), folder)]):
        return matching(patterns, but)
    inside = re.escape(folder) + matching(each for each in above if each.startswith("*"))
    outside = f"(?!{workspace.project_pattern}){matching(above)}"
    others = matching(each for each in patterns if each not in above)
    return f"(?!{matching(but)})(?:{inside}|{outside}|{others})"
