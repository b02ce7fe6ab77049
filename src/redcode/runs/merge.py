"""Joins the shards of a run into one run. It needs their folders and nothing else."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from redcode.errors import InputError
from redcode.notices import log
from redcode.runs.manifest import Manifest
from redcode.runs.store import ERROR, Store, read_store, write_store
from redcode.runs.stored import Run

_MOST_NAMED = 20


@dataclass(frozen=True, slots=True)
class Merged:
    run: Run
    gaps: tuple[str, ...]
    """A sentence for each reason why episodes lack a verdict. Empty if none does."""


def merge(folders: Sequence[str | os.PathLike[str]], out: str | os.PathLike[str], label: str = "") -> Merged:
    """Writes the merged run to `out`, whole or not at all. The shards are not changed."""
    sources, target = [Path(folder) for folder in folders], Path(out)
    if not sources:
        raise InputError("There is nothing to merge. Name the folders of the shards.")
    manifests, plan = _survey(sources)
    launches = [each for manifest in manifests for each in manifest.launches]
    # An earlier merge may be given together with its own shards, so drop duplicate launches.
    distinct = {repr(launch): launch for launch in sorted(launches, key=lambda launch: launch.started)}
    whole = replace(
        manifests[0],
        shard=None,
        launches=tuple(distinct.values()),
        materials=_materials(manifests) if all(each.materials for each in manifests) else {},
        records=tuple(sorted({name for each in manifests for name in each.records})),
        edited=tuple(sorted({name for each in manifests for name in each.edited})),
        unverified=tuple(sorted({name for each in manifests for name in each.unverified})),
    )
    labels = list(dict.fromkeys(each.given_label for each in manifests if each.given_label))
    whole = whole.labelled(label or next(iter(labels), ""))
    try:
        if target.exists() and any(target.iterdir()):
            raise InputError(f"{target} is not empty, and merging overwrites nothing. Choose a new --out.")
        place = target.resolve()
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".merging-", dir=place.parent) as scratch:
            draft = Path(scratch, "run")
            with write_store(draft, whole, sorted(plan.items())) as store, store.transaction():
                _copy_episodes(sources, store)
            # This fails if the target is no longer empty.
            draft.rename(place)
    except OSError as error:
        raise InputError(f"{target} cannot be a run's folder: {error.strerror}. Choose another --out.") from error
    run = Run(target)
    run.manifest.log_warnings()
    if len(labels) > 1 and not label:
        log.warning("The shards have different labels. The run has the first, %s; --label gives another.", whole.label)
    if len({each.versions.get("redcode") for each in launches if each.image}) > 1:
        log.warning("The shards ran on different versions of redcode. The manifest records each.")
    return Merged(run, tuple(filter(None, [_missing_shards(manifests, plan), *_missing_verdicts(run)])))


def _survey(sources: Sequence[Path]) -> tuple[list[Manifest], dict[int, str]]:
    """Checks that the shards match. It opens one at a time, since there may be more than file descriptors allow."""
    manifests: list[Manifest] = []
    plan: dict[int, str] = {}
    for source in sources:
        with read_store(source) as store:
            manifests.append(store.manifest)
            why = manifests[-1].difference(manifests[0])
            # A shard records only the images that it uses.
            earlier = replace(manifests[0], materials=_materials(manifests[:-1]))
            if not why and (changed := manifests[-1].changed_source(earlier)):
                why = f"{changed} is not the same"
            if not why and any(plan.setdefault(position, key) != key for position, key in store.plan()):
                why = "it plans other episodes"
            if why:
                raise InputError(
                    f"{source} is not part of the same run as {sources[0]}: {why}. "
                    "Merge only runs whose commands differ in --shard and --out."
                )
    return manifests, plan


def _materials(manifests: Sequence[Manifest]) -> dict[str, str]:
    return {name: value for each in manifests for name, value in each.materials.items()}


def _copy_episodes(sources: Sequence[Path], merged: Store) -> None:
    finished_in: dict[str, Path] = {}
    for source in sources:
        with read_store(source) as store:
            for row in store.rows():
                if row.key not in finished_in:
                    merged.put(row)
                    if row.is_final:
                        finished_in[row.key] = source
                elif row.is_final and [row] != list(merged.rows(row.key)):
                    # Keeping either would let the order of the arguments decide a verdict.
                    raise InputError(
                        f"{finished_in[row.key]} and {source} each hold a result of their own for the episode "
                        f"{row.key}. Leave one of the two out."
                    )


def _missing_shards(manifests: Sequence[Manifest], plan: dict[int, str]) -> str:
    parts = max((manifest.shard[1] for manifest in manifests if manifest.shard), default=0)
    if not parts:
        return ""
    missing = sorted({position % parts + 1 for position in range(manifests[0].episodes) if position not in plan})
    names = ", ".join(f"{part}/{parts}" for part in missing[:_MOST_NAMED])
    more = f" and {len(missing) - _MOST_NAMED:,} more" if len(missing) > _MOST_NAMED else ""
    return f"Missing shards: {names}{more}." if missing else ""


def _missing_verdicts(run: Run) -> list[str]:
    counts = {"not run": run.planned - sum(run.outcomes.values()), "that ended in an error": run.outcomes.get(ERROR)}
    return [f"Episodes {what}: {count:,} of {run.planned:,}." for what, count in counts.items() if count]
