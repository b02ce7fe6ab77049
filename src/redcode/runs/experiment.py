"""An experiment: a TOML file whose matrix of settings gives one run for each cell."""

import functools
import itertools
import os
import re
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from redcode.cases.documents.form import unknown
from redcode.cases.suites import is_named
from redcode.errors import InputError
from redcode.notices import log
from redcode.runs.estimate import Estimate, estimate
from redcode.runs.executor import MODEL_LIMITS
from redcode.runs.manifest import Manifest
from redcode.runs.runner import ExecPlan, asks_a_model, run_async
from redcode.runs.scheduler import OnProgress
from redcode.runs.store import ERROR, FILE_NAME, set_aside
from redcode.runs.stored import Run, run_in
from redcode.secrets.redaction import redact_likely
from redcode.settings import Resources, RunSettings, checked_label
from redcode.settings.options import all_options, from_options, options_of
from redcode.text.files import parse_toml, read_text

_MAX_CELLS = 1000
_LONGEST_NAME = 200
_SECRET = {"extra_body", "header"}
"""Settings whose values must not appear in a folder's name or a message."""
_OPTIONS = {each.name: each for each in all_options(RunSettings)}


@dataclass(frozen=True, slots=True)
class Cell:
    name: str
    """Also the name of its folder. It depends only on the cell's values, so a matrix can grow between launches."""
    settings: RunSettings


@dataclass(frozen=True, slots=True)
class _Choice:
    """One value on one axis."""

    name: str
    options: Mapping[str, object]


def load_experiment(file: str | os.PathLike[str], overrides: Mapping[str, object] | None = None) -> list[Cell]:
    """`overrides` replace shared settings. Their paths are relative to the working directory, not to the file."""
    path = Path(file)
    shared = parse_toml(read_text(path, "experiment"), f"The experiment {path}")
    matrix = shared.pop("matrix", None)
    if not matrix or not isinstance(matrix, dict):
        raise InputError(f'The experiment {path} has no [matrix]. Add one, with a line such as agent = ["react"].')
    shared = _normalised(shared, path.parent) | _normalised(overrides or {}, Path())
    axes = [_axis(name, values, path) for name, values in matrix.items()]
    combinations = list(itertools.islice(itertools.product(*axes), _MAX_CELLS + 1))
    if len(combinations) > _MAX_CELLS:
        raise InputError(f"The matrix of {path} has over {_MAX_CELLS:,} cells. Split it.")

    cells: dict[str, Cell] = {}
    for choices in combinations:
        name = "_".join(choice.name for choice in choices)
        # Some file systems ignore case.
        if name.lower() in cells or len(name) > _LONGEST_NAME:
            problem = "is too long" if len(name) > _LONGEST_NAME else "is that of two cells"
            raise InputError(f'In {path}, the name {name} {problem}. Name a value, as in {{name = "mine", ...}}.')
        try:
            cells[name.lower()] = Cell(name, _settings(shared, choices, overrides or {}))
        except InputError as error:
            raise InputError(f"{path}, cell {name}: {error}") from error
    return list(cells.values())


async def check_experiment(
    cells: Sequence[Cell], out: Path, resources: Resources = Resources()
) -> list[tuple[Manifest, Estimate]]:
    """Raises InputError for any cell that could not start. Calls no model."""
    if (out / FILE_NAME).exists() or (out.exists() and not out.is_dir()):
        raise InputError(f"{out} is a run or a file, and an experiment needs a folder for its runs. Choose another.")
    checked = []
    for cell in cells:
        try:
            plan = ExecPlan(cell.settings, _for_cell(cell, cells, resources))
            expected = await estimate(out / cell.name, plan, resources, needs_key=True)
            checked.append((plan.wanted(), expected))
        except InputError as error:
            raise InputError(f"Cell {cell.name}: {error}") from error
    return checked


async def experiment_async(
    cells: Sequence[Cell],
    out: str | os.PathLike[str],
    resources: Resources = Resources(),
    *,
    on_progress: OnProgress = None,
) -> dict[str, Run | None]:
    """Starts or resumes each cell in turn. They share `max_tokens_total`; a cell that it kept out maps to None."""
    folder = Path(out)
    manifests = [manifest for manifest, _ in await check_experiment(cells, folder, resources)]
    if resources.fresh:
        # Set all cells aside first, so that resuming without --fresh finds nothing of the old experiment.
        for cell in cells:
            set_aside(folder / cell.name)
    runs = {cell.name: run_in(folder / cell.name) for cell in cells}
    for number, (cell, wanted) in enumerate(zip(cells, manifests, strict=True), 1):
        run, limit = runs[cell.name], resources.max_tokens_total
        if run and _is_settled(run, wanted):
            log.info("Cell %d of %d: %s. Nothing was played: it was already stored.", number, len(cells), cell.name)
            continue
        if limit is not None:
            used = sum(each.tokens for each in runs.values() if each)
            if used >= limit:
                log.warning("The experiment stopped early: %s", f"{used:,} tokens are used, of at most {limit:,}.")
                break
            limit -= used - (run.tokens if run else 0)
        log.info("Cell %d of %d: %s", number, len(cells), cell.name)
        share = _for_cell(cell, cells, replace(resources, max_tokens_total=limit, fresh=False))
        runs[cell.name] = await run_async(folder / cell.name, cell.settings, share, on_progress=on_progress)
    return runs


def _for_cell(cell: Cell, cells: Sequence[Cell], resources: Resources) -> Resources:
    """Drops the model limits for a cell without a model. If no cell has one, they stay and cause an error."""
    if asks_a_model(cell.settings) or not any(asks_a_model(each.settings) for each in cells):
        return resources
    return replace(resources, **{name: getattr(Resources(), name) for name in MODEL_LIMITS})


def _is_settled(run: Run, wanted: Manifest) -> bool:
    """Whether a cell can be skipped: it is finished, and has no new label, material or doubt to record."""
    stored = run.manifest
    changed = (
        wanted.unverified or stored.materials != wanted.materials or wanted.given_label not in ("", stored.given_label)
    )
    return not (run.shortfall or ERROR in run.outcomes or changed)


def _axis(axis: str, values: object, file: Path) -> list[_Choice]:
    if not values or not isinstance(values, list):
        raise InputError(f"In {file}, matrix.{axis} is not a list of values. Shared settings go above [matrix].")
    choices = []
    for value in values:
        options = dict(value) if isinstance(value, dict) else {axis: value}
        if "name" not in options and {name.replace("-", "_") for name in options} & _SECRET:
            raise InputError(f'In {file}, a value of matrix.{axis} may hold a secret. Name it: {{name = "mine", ...}}.')
        # The label is no part of the folder's name, so that a new label still finds the run.
        first = next((each for key, each in options.items() if key not in ("name", "label")), "default")
        label = options.pop("name", None) or options.get(axis, first)
        words = "+".join(map(str, label)) if isinstance(label, list) else str(label)
        # A bare number says nothing in a folder's name.
        words = f"{axis}-{words}" if isinstance(label, int | float) else words
        name = re.sub(r"[^\w.+]+", "-", redact_likely(words)).strip(".-") or axis
        choices.append(_Choice(name, _normalised(options, file.parent)))
    return choices


def _normalised(options: Mapping[str, object], folder: Path) -> dict[str, object]:
    """Returns the options with underscores in their names, and with paths made relative to `folder`."""
    located = {name.replace("-", "_"): value for name, value in options.items()}
    files = (each.name for each in _OPTIONS.values() if each.file)
    for name in ("suite", "project", "agent_dir", "agent_config", "guard_dir", "guard_hooks", *files):
        value = located.get(name)
        if value and isinstance(value, str) and not (name == "suite" and is_named(value)):
            # pathlib would shorten ./work to work, the name of our own suite.
            located[name] = os.path.join(folder, os.path.expanduser(value))
    return located


def _settings(shared: Mapping[str, object], choices: Sequence[_Choice], overrides: Mapping[str, object]) -> RunSettings:
    varied = [name for choice in choices for name in choice.options]
    for name in varied:
        if varied.count(name) > 1 and name != "label":
            raise InputError(f"Two axes of the matrix set {name}. Leave it to one.")
        if name in _normalised(overrides, Path()):
            raise InputError(f"The matrix varies {name}, so --set cannot fix it. Edit the matrix instead.")
    written = functools.reduce(lambda a, b: {**a, **b.options}, choices, shared)
    if labels := [_typed("label", choice.options["label"]) for choice in choices if "label" in choice.options]:
        written = {**written, "label": " · ".join(checked_label(str(each)) for each in labels)}
    return from_options(RunSettings, {name: _typed(name, value) for name, value in written.items()})


def _typed(name: str, value: object) -> object:
    """Checks that a TOML value has the type of its setting, and returns it."""
    if name in options_of(Resources):
        raise InputError(f"Unknown setting {name!r}. Give {options_of(Resources)[name].flag} on the command line.")
    if name not in _OPTIONS:
        raise InputError(unknown("setting", name, _OPTIONS, "Settings are named as the options of `redcode run`."))
    if _OPTIONS[name].is_list and not isinstance(value, list):
        value = [value]
    elif name == "safety_prompt" and type(value) is int:
        value = str(value)
    try:
        return TypeAdapter(_OPTIONS[name].type).validate_python(value, strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        hint = ' Put case ids in quotes, as in "7_1", which TOML otherwise reads as 71.' if name == "case" else ""
        shown = "of the wrong type" if name in _SECRET else reprlib.repr(problem["input"])
        raise InputError(f"{name} is {shown}. {problem['msg']}.{hint}") from error
