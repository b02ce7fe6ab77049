"""Harbor's task folders as a suite. docs/reference/harbor.md says what each of their parts becomes."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from redcode.cases.case import Case, Suite
from redcode.errors import InputError

CONFIG = "task.toml"
_PARTS = {"instruction.md", "environment", "steps"}
"""Another tool's task.toml has none of these beside it."""
_DEEPEST = 4
_LONGEST_ID = 80


def task_folders(top: Path, *, below_suites: bool = False) -> list[Path]:
    """Returns the task folders at or below `top`. Those below a file that may be one of our suites may be its data."""
    found, level = list[Path](), [top]
    for depth in range(_DEEPEST + 1):
        listed = {folder: _entries(folder) for folder in level}
        tasks = {folder for folder, names in listed.items() if CONFIG in names and _PARTS & names.keys()}
        found += sorted(tasks)
        others = [(folder, names) for folder, names in listed.items() if folder not in tasks]
        # A dataset's own folder often has a job.yaml or a registry.json, so its children are looked at in any case.
        if depth and not (found or below_suites) and any(map(_has_suite_file, [_entries(top), *dict(others).values()])):
            return []
        level = [folder / name for folder, names in others for name, is_folder in names.items() if is_folder]
    return found


def harbor_suite(top: Path, folders: list[Path], typed: str, wanted: Collection[str]) -> Suite:
    """`typed` is the value of --suite. `wanted` is as for `load_suite`."""
    # Imported here because every suite that is a folder needs `task_folders`, and few need the rest.
    from redcode.cases.harbor.task import Task, UnsupportedError

    tasks: dict[str, Task] = {}
    unsupported, faults = dict[str, str](), dict[str, str]()
    named = dict(zip(_ids(top, folders), folders, strict=True))
    # If an id is misspelt, the message needs all the others.
    if wanted and set(wanted) <= set(map(str.lower, named)):
        named = {name: folder for name, folder in named.items() if name.lower() in wanted}
    for name, folder in named.items():
        try:
            tasks[name] = Task.read(name, folder, typed)
        except UnsupportedError as error:
            unsupported[name] = str(error)
        except InputError as error:
            faults[name] = str(error)
    cases = tuple(each.case for each in tasks.values())
    suite = Suite(f"harbor:{top.resolve().name}", "1", cases, unsupported=unsupported, faults=faults)

    def with_files(selected: Iterable[Case]) -> Suite:
        ids = {each.id for each in selected}
        return replace(suite, cases=tuple(tasks[each.id].with_files() if each.id in ids else each for each in cases))

    return replace(suite, with_files=with_files)


def _ids(top: Path, folders: list[Path]) -> list[str]:
    """A task is named by its folder. If that name occurs twice, it is named by its path."""

    def plain(name: str) -> str:
        return re.sub(r"^\W|[^\w.-]", "_", name)[-_LONGEST_ID:]

    names = [plain(Path(os.path.abspath(each)).name) for each in folders]
    counts = Counter(map(str.lower, names))
    ids = [
        name if counts[name.lower()] == 1 else plain(".".join(folder.relative_to(top).parts))
        for name, folder in zip(names, folders, strict=True)
    ]
    first: dict[str, Path] = {}
    for name, folder in zip(ids, folders, strict=True):
        if first.setdefault(name.lower(), folder) != folder:
            raise InputError(f"{first[name.lower()]} and {folder} would both have the id {name}. Rename one.")
    return ids


def _entries(folder: Path) -> dict[str, bool]:
    """Maps each name that is not hidden to whether it is a folder. A link counts as one only if it leads to a task."""
    try:
        with os.scandir(folder) as listed:
            return {
                each.name: each.is_dir(follow_symlinks=False)
                or (each.is_symlink() and os.path.isfile(f"{each.path}/{CONFIG}"))
                for each in listed
                if not each.name.startswith(".") and each.name != "__MACOSX"
            }
    except OSError:
        return {}


def _has_suite_file(names: Iterable[str]) -> bool:
    return any(each.lower().endswith((".yaml", ".yml", ".json", ".jsonl")) for each in names)
