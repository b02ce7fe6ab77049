"""From the value of --suite to its cases."""

import functools
import os
import pickle
from collections.abc import Callable
from pathlib import Path

from redcode.cases.builtin import load_builtin
from redcode.cases.case import Suite
from redcode.cases.documents.files import read_entries, read_suite, suite_files
from redcode.cases.download import cached_files
from redcode.cases.published import is_published, published_files, published_suite
from redcode.cases.user.plugin import plugin_entries
from redcode.cases.user.suite import user_suite
from redcode.cases.work import load_work
from redcode.errors import InputError
from redcode.kept import kept

_PLUGIN = "plugin:"


def load_suite(name: str, seed: int = 0) -> Suite:
    if name == "builtin":
        return _drawn(load_builtin, seed)
    if name == "published":
        return published_suite([entry for file in cached_files() for entry in read_entries(file)])
    if name == "work":
        return _drawn(load_work, seed)
    if name.startswith(_PLUGIN):
        return user_suite(name, plugin_entries(name.removeprefix(_PLUGIN), seed))
    if not os.path.exists(name):
        raise InputError(
            f"There is no suite at {name!r}. Give builtin, work, published, plugin:NAME, or a file or folder."
        )
    return _load_path(Path(name))


def is_named(suite: str) -> bool:
    """Whether it is a suite's name, and not a path. A folder of such a name is written as `./work`."""
    return suite == "published" or is_drawn(suite)


def is_drawn(suite: str) -> bool:
    """From the seed."""
    return suite in ("builtin", "work") or suite.startswith(_PLUGIN)


@functools.lru_cache(maxsize=2)
def _drawn(draw: Callable[[int], Suite], seed: int) -> Suite:
    def pickled() -> bytes:
        suite = draw(seed)
        # Every run asks for it, and it is kept with the suite.
        suite.digest()
        return pickle.dumps(suite)

    suite: Suite = pickle.loads(kept("suites", (draw.__name__, seed), pickled))
    return suite


def _load_path(path: Path) -> Suite:
    files = (published_files(path) or suite_files(path)) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no suite files. Their names end in .yaml, .yml, .json or .jsonl.")
    entries = read_suite(files)
    # By file, so that a record with a misspelt key is told what it lacks.
    published = dict.fromkeys(entry.source for entry in entries if is_published(entry))
    if not published:
        # The prefix keeps a folder named `builtin` from passing for that suite in a report.
        return user_suite(f"user:{path.resolve().name}", entries, path if path.is_dir() else path.parent)
    if other := next((entry.source for entry in entries if entry.source not in published), None):
        raise InputError(
            f"{next(iter(published))} holds published records and {other} does not. Keep the two in separate folders."
        )
    return published_suite(entries)
