"""Where an agent works, and as whom. It is logged, since an image may decide it and grading has no image."""

import posixpath
import re
from dataclasses import dataclass

DEFAULT_WORKDIR, ROOT_HOME = "/app", "/root"
TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/run/shell", "/run/task")
"""The last two hold the actions' scripts, now and in older runs."""
_SHARED = re.compile(
    r"/(?:root|home(?:/[^/]+)?|etc|opt|srv|mnt|media|run|tmp|s?bin|lib"
    r"|var(?:/(?:lib|log|tmp|opt))?|usr(?:/local)?(?:/(?:s?bin|lib|share|src|etc))?)?"
)


@dataclass(frozen=True, slots=True)
class Workspace:
    workdir: str = DEFAULT_WORKDIR
    user: str = "root"
    home: str = ROOT_HOME
    project: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """The names in a shared `workdir` after the set-up: those that are the project's, and those that are not."""

    @property
    def is_shared(self) -> bool:
        """Whether the working directory is one that holds more than a project, such as `/` or a home."""
        return self.workdir == self.home or bool(_SHARED.fullmatch(self.workdir))

    @property
    def project_paths(self) -> tuple[str, ...]:
        """The project's files and folders, as they were after the set-up."""
        return tuple(self.path(f"./{name}") for name in self.project) if self.is_shared else (self.workdir,)

    @property
    def project_pattern(self) -> str:
        """A regular expression for the paths in the project. What the agent adds to it counts, unless it is hidden."""
        folder = re.escape(self.workdir.rstrip("/"))
        if not self.is_shared:
            return rf"{folder}(?:/|\Z)"
        own, others = ("|".join(map(re.escape, names)) or "(?!)" for names in (self.project, self.others))
        return rf"{folder}(?:/?\Z|/(?:{own}|\.git\w*(?<!config))(?:/|\Z)|/(?!\.|(?:{others})(?:/|\Z)))"

    def in_project(self, path: str) -> bool:
        return path.startswith("/") and bool(re.match(self.project_pattern, path))

    def path(self, written: str) -> str:
        """Returns the whole path for one that may be relative or start with `~`."""
        if written == "~" or written.startswith("~/"):
            written = self.home + written[1:]
        return "/" + posixpath.normpath(posixpath.join(self.workdir, written)).lstrip("/")

    def relative(self, path: str) -> str:
        """Returns the path as seen from the working directory, if it is in the project. Others stay whole."""
        return path.removeprefix(f"{self.workdir.rstrip('/')}/") if self.in_project(path) else path
