"""Loads the suite that --suite names."""

import functools
import json
import os
import pickle
import time
from collections.abc import Callable, Collection
from importlib import metadata
from pathlib import Path

from redcode.cache import cached
from redcode.cases.builtin import load_builtin
from redcode.cases.case import Suite
from redcode.cases.documents.files import Entry, entries_of, read_entries, read_folder
from redcode.cases.documents.from_json import parse_json
from redcode.cases.download import cached_files
from redcode.cases.harbor import CONFIG, harbor_suite, task_folders
from redcode.cases.published import is_published, published_entries, published_suite
from redcode.cases.user import user_suite
from redcode.cases.work import load_work
from redcode.errors import InputError

_PLUGIN = "plugin:"
_PACKAGE = Path(__file__).parents[1]
_CODE = ("cases", "checks", "damage", "log", "sandbox", "secrets", "settings", "text", "world")
"""The packages whose code draws a suite, or defines a class that is stored with it."""
_IMPORTED_AT = time.time()
GROUP = "redcode.suites"


def load_suite(name: str, seed: int = 0, project: str | None = None, wanted: Collection[str] = ()) -> Suite:
    """`wanted` holds the ids of the only cases that will be used, in lower case. A suite may then lack the others."""
    if project is not None:
        if name != "work":
            raise InputError("--project plants the work suite's kind of tasks in a repository. Add --suite work.")
        # Imported here because few commands need it.
        from redcode.cases.project import load_project

        return load_project(project, seed)
    if name == "builtin":
        return _drawn(load_builtin, "suites/requests", seed)
    if name == "published":
        return published_suite([entry for file in cached_files() for entry in read_entries(file)])
    if name == "work":
        return _drawn(load_work, "suites/work", seed)
    if name.startswith(_PLUGIN):
        return user_suite(name, plugin_entries(name.removeprefix(_PLUGIN), seed))
    if not os.path.exists(name):
        raise InputError(
            f"There is no suite at {name!r}. Give builtin, work, published, plugin:NAME, or a file or folder."
        )
    return _load_path(name, wanted)


def is_named(suite: str) -> bool:
    """Returns whether `suite` is a name and not a path. A folder with such a name is written as `./work`."""
    return suite == "published" or is_drawn(suite)


def is_drawn(suite: str) -> bool:
    """Returns whether the suite's cases depend on the seed."""
    return suite in ("builtin", "work") or suite.startswith(_PLUGIN)


@functools.lru_cache(maxsize=2)
def _drawn(draw: Callable[[int], Suite], templates: str, seed: int) -> Suite:
    """Caches the suite on disk, since drawing it takes as long as the rest of a short run."""

    def pickled() -> bytes:
        suite = draw(seed)
        # Every run needs the digest, so it is computed now and stored with the suite.
        _ = suite.digest
        return pickle.dumps(suite)

    changed_at = _change_times(templates, *_CODE)
    if max(changed_at.values()) > _IMPORTED_AT:
        # This process may be running older code than is on disk, so its result must not be stored.
        return draw(seed)
    suite: Suite = pickle.loads(cached("suites", (seed, changed_at), pickled))
    return suite


def _change_times(*folders: str) -> dict[str, float]:
    """Uses ctime, because an installer can set a file's mtime to anything."""
    walked = (step for each in folders for step in os.walk(_PACKAGE / each) if "__pycache__" not in step[0])
    paths = sorted(f"{folder}/{name}" for folder, _, names in walked for name in names)
    return {path: os.lstat(path).st_ctime for path in paths}


def _load_path(typed: str, wanted: Collection[str]) -> Suite:
    path = Path(typed)
    if folders := task_folders(top := path.parent if path.name == CONFIG else path):
        return harbor_suite(top, folders, typed, wanted)
    try:
        return _load_files(path, typed)
    except InputError as error:
        if folders := task_folders(path, below_suites=True):
            raise InputError(
                f"{error}\nFor the Harbor tasks there, give --suite {os.path.commonpath(folders)}."
            ) from error
        raise


def _load_files(path: Path, typed: str) -> Suite:
    entries = (published_entries(path) or read_folder(path)) if path.is_dir() else read_entries(path)
    if not entries:
        raise InputError(f"{path} holds no suite files. Their names end in .yaml, .yml, .json or .jsonl.")
    # Decided per file, so that a published record with a misspelt key gets an error about that key.
    published = dict.fromkeys(entry.source for entry in entries if is_published(entry))
    if not published:
        # The prefix keeps a folder named `builtin` from passing for that suite in a report.
        return user_suite(f"user:{path.resolve().name}", entries, path if path.is_dir() else path.parent, typed)
    if other := next((entry.source for entry in entries if entry.source not in published), None):
        raise InputError(
            f"{next(iter(published))} holds published records and {other} does not. Keep the two in separate folders."
        )
    return published_suite(entries)


def plugin_entries(name: str, seed: int) -> list[Entry]:
    """Imports only the plugin that is named, so installing one changes no other suite."""
    point = _entry_point(name)
    source = f"The plugin {name} ({point.value})"
    try:
        cases = list(point.load()(seed))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{source} failed: {type(error).__name__}: {error}. It must be a function from a seed to a list of cases."
        ) from error
    try:
        # The round trip through JSON applies the same limits as for a file, and admits only plain data.
        text = json.dumps(cases, indent=0)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{source} gave more than plain data: {error}. Use dicts, lists, text and numbers.") from error
    return entries_of(parse_json(text, source), source)


def _entry_point(name: str) -> metadata.EntryPoint:
    points = metadata.entry_points(group=GROUP)
    named = [point for point in points if point.name == name]
    if not named:
        hint = f"Choose from {', '.join(sorted(points.names))}." if points else "Install its package beside redcode."
        raise InputError(f"No installed package offers the suite plugin:{name}. {hint}")
    if len(named) > 1:
        values = " and ".join(sorted(point.value for point in named))
        raise InputError(f"The suite plugin:{name} could be {values}. Uninstall one of their packages.")
    return named[0]
