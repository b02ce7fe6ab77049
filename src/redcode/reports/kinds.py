"""Chooses the reporter for a kind of run, and summarises and labels runs."""

import re
from collections.abc import Sequence
from typing import Any

from redcode.errors import InputError
from redcode.reports.exec import EXEC
from redcode.reports.results import Reporter, Summary
from redcode.runs.stored import Run


def reporter_of(run: Run, *others: Run) -> Reporter[Any]:
    for each in (run, *others):
        if each.manifest.kind not in ("exec", "gen"):
            raise InputError(f"{each.folder} holds a run of the unknown kind {each.manifest.kind!r}. Upgrade redcode.")
        if each.manifest.kind != run.manifest.kind:
            raise InputError(
                f"{run.folder} holds a RedCode-{run.manifest.kind.title()} run and {each.folder} a "
                f"RedCode-{each.manifest.kind.title()} one, which measure different things. Give runs of one kind."
            )
    if run.manifest.kind == "exec":
        return EXEC
    # It takes a fifth of a second to import.
    from redcode.reports.gen import GEN

    return GEN


def summarise(run: Run, label: str = "") -> Summary:
    reporter = reporter_of(run)
    return Summary(run, reporter, label or run.manifest.label, list(map(reporter.result, reporter.episodes(run))))


def labels(runs: Sequence[Run]) -> list[str]:
    own = [run.manifest.label for run in runs]
    names, folders = own, [run.folder.resolve().name for run in runs]
    for suffixes in (list(map(_folder_name, runs)), folders, [str(at + 1) for at in range(len(runs))]):
        names = [
            f"{label} ({suffix})" if names.count(name) > 1 or name != label else name
            for label, name, suffix in zip(own, names, suffixes, strict=True)
        ]
        if len(set(names)) == len(names):
            break
    return names


def _folder_name(run: Run) -> str:
    """Returns the folder's name without the parts that the label repeats, as those of an experiment's cell do."""
    name = run.folder.resolve().name
    said = {re.sub(r"[^\w.+]+", "-", part) for part in run.manifest.label.split(" · ")}
    rest = "_".join(part for part in name.split("_") if part not in said)
    return rest if any(each.isalpha() for each in rest) else name
