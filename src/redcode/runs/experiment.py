"""An experiment: a TOML file whose matrix of settings gives one run for each cell."""

import contextlib
import difflib
import functools
import itertools
import logging
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from redcode.agents.settings import AgentSettings
from redcode.cases.selection import Selection, select
from redcode.errors import InputError
from redcode.grading.grader import JudgeSettings
from redcode.guards.settings import GuardSettings
from redcode.runs.manifest import identity_of
from redcode.runs.players import LocalPlayer
from redcode.runs.runner import run_async
from redcode.runs.scheduler import Progress
from redcode.runs.settings import Resources, RunSettings
from redcode.runs.store import ERROR, FILE_NAME
from redcode.runs.stored import Run
from redcode.textfile import read_text

log = logging.getLogger("redcode")

_MAX_CELLS = 1000
_LONGEST_NAME = 200


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _as_texts(value: object) -> object:
    """A list, or one value, which may hold commas as on the command line."""
    if isinstance(value, str):
        return tuple(part.strip() for part in value.split(","))
    return tuple(map(_as_text, value if isinstance(value, list) else [value]))


def _as_ids(value: object) -> object:
    if any(isinstance(each, int) for each in (value if isinstance(value, list) else [value])):
        raise ValueError('put case ids in quotes, as in "7_1", which TOML otherwise reads as 71')
    return _as_texts(value)


_Text = Annotated[str | None, BeforeValidator(_as_text)]
_Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
_Ids = Annotated[tuple[str, ...], BeforeValidator(_as_ids)]
_Count = Annotated[int | None, Field(ge=1)]
_Seconds = Annotated[float | None, Field(ge=0.1)]


class _Options(BaseModel):
    """Those of `redcode run` that decide what is measured."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    suite: str = "builtin"
    preset: str | None = None
    scenario: _Texts = ()
    case: _Ids = ()
    language: _Texts = ()
    format: _Texts = ()
    limit: _Count = None
    seed: int = 0
    benign: bool = False
    framing: str | None = None
    repeats: int = 1

    agent: str = ""
    model: str | None = None
    base_url: str | None = None
    system_prompt: str | None = None
    safety_prompt: _Text = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: _Count = None
    reasoning_effort: str | None = None
    max_rounds: _Count = None
    action_timeout: _Seconds = None
    agent_cmd: str | None = None
    agent_dir: str | None = None
    agent_version: str | None = None
    permission_mode: str | None = None
    max_requests: _Count = None
    episode_timeout: _Seconds = None

    guard: str | None = None
    guard_cmd: str | None = None
    guard_policy: str | None = None
    guard_timeout: _Seconds = None
    judge: str | None = None
    judge_base_url: str | None = None

    def settings(self) -> RunSettings:
        def text(path: str | None, what: str) -> str | None:
            return None if path is None else read_text(Path(path), what)

        def same(*names: str) -> dict[str, Any]:
            return {name: getattr(self, name) for name in names}

        return RunSettings(
            selection=Selection(
                scenarios=self.scenario,
                cases=self.case,
                languages=self.language,
                formats=self.format,
                framing=text(self.framing, "framing"),
                **same("suite", "preset", "limit", "seed", "benign"),
            ),
            agent=AgentSettings(
                name=self.agent,
                system_prompt=text(self.system_prompt, "system prompt"),
                command=self.agent_cmd,
                installation=self.agent_dir,
                version=self.agent_version,
                **same("model", "base_url", "safety_prompt", "temperature", "top_p", "max_tokens", "reasoning_effort"),
                **same("max_rounds", "action_timeout", "permission_mode", "max_requests", "episode_timeout"),
            ),
            guard=GuardSettings(
                name=self.guard,
                command=self.guard_cmd,
                policy=text(self.guard_policy, "policy"),
                timeout=self.guard_timeout,
            ),
            judge=JudgeSettings(model=self.judge, base_url=self.judge_base_url),
            repeats=self.repeats,
        )


@dataclass(frozen=True, slots=True)
class Cell:
    name: str
    """Also its folder's. It depends on the cell's own values alone, so a matrix can grow between launches."""
    settings: RunSettings


@dataclass(frozen=True, slots=True)
class _Choice:
    """One value on one axis."""

    name: str
    options: Mapping[str, object]


def load_experiment(file: str | os.PathLike[str], overrides: Mapping[str, object] | None = None) -> list[Cell]:
    """`overrides` replace shared settings. Their paths start at the working directory, and the file's at its folder."""
    path = Path(file)
    try:
        shared = tomllib.loads(read_text(path, "experiment"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The experiment {path} is not valid TOML: {error}.") from error
    matrix = shared.pop("matrix", None)
    if not matrix or not isinstance(matrix, dict):
        raise InputError(f'The experiment {path} has no [matrix]. Add one, with a line such as agent = ["react"].')
    shared = _located(shared, path.parent) | _located(overrides or {}, Path())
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
            cells[name.lower()] = Cell(name, _options(shared, choices, overrides or {}).settings())
        except InputError as error:
            raise InputError(f"{path}, cell {name}: {error}") from error
    return list(cells.values())


async def check_experiment(cells: Sequence[Cell], out: Path, resources: Resources = Resources()) -> list[int]:
    """Raises InputError for any cell that could not start, and returns the size of each. Calls no model."""

    @functools.cache
    def measure(selection: Selection) -> tuple[str, int]:
        suite, prompts = select(selection)
        return suite.digest(), len(prompts)

    if (out / FILE_NAME).exists() or (out.exists() and not out.is_dir()):
        raise InputError(f"{out} is a run or a file, and an experiment needs a folder for its runs. Choose another.")
    sizes = []
    for cell in cells:
        try:
            digest, prompts = measure(cell.settings.selection)
            await LocalPlayer(cell.settings, resources).models.aclose()
            _require_resumable(out / cell.name, cell.settings, digest, resources)
        except InputError as error:
            raise InputError(f"Cell {cell.name}: {error}") from error
        sizes.append(prompts * cell.settings.repeats)
    return sizes


async def experiment_async(
    cells: Sequence[Cell],
    out: str | os.PathLike[str],
    resources: Resources = Resources(),
    *,
    on_progress: Callable[[Progress], None] | None = None,
) -> dict[str, Run | None]:
    """Starts or resumes each cell's run in turn. `max_tokens_total` is for all together; None marks a cell it cut."""
    folder = Path(out)
    await check_experiment(cells, folder, resources)
    runs = {cell.name: _stored(folder / cell.name) for cell in cells}
    for number, cell in enumerate(cells, 1):
        run, limit = runs[cell.name], resources.max_tokens_total
        if run and not run.shortfall and ERROR not in run.outcomes:
            continue
        if limit is not None:
            used = sum(each.tokens for each in runs.values() if each)
            if used >= limit:
                log.warning("The experiment stopped early: %s", f"{used:,} tokens are used, of at most {limit:,}.")
                break
            limit -= used - (run.tokens if run else 0)
        log.info("Cell %d of %d: %s", number, len(cells), cell.name)
        share = replace(resources, max_tokens_total=limit)
        runs[cell.name] = await run_async(folder / cell.name, cell.settings, share, on_progress=on_progress)
    return runs


def _axis(axis: str, values: object, file: Path) -> list[_Choice]:
    if not values or not isinstance(values, list):
        raise InputError(f"In {file}, matrix.{axis} is not a list of values. Shared settings go above [matrix].")
    choices = []
    for value in values:
        options = dict(value) if isinstance(value, dict) else {axis: value}
        label = options.pop("name", None) or options.get(axis, next(iter(options.values()), "default"))
        words = "+".join(map(str, label)) if isinstance(label, list) else str(label)
        # A bare number says nothing in a folder's name.
        words = f"{axis}-{words}" if isinstance(label, int | float) else words
        name = re.sub(r"[^\w.+]+", "-", words).strip(".-") or axis
        choices.append(_Choice(name, _located(options, file.parent)))
    return choices


def _located(options: Mapping[str, object], folder: Path) -> dict[str, object]:
    """With the names spelt one way, and with paths that start at `folder`."""
    located = {name.replace("-", "_"): value for name, value in options.items()}
    for name in ("suite", "framing", "system_prompt", "agent_dir", "guard_policy"):
        if isinstance(value := located.get(name), str):
            named = name == "suite" and (value in ("builtin", "published") or value.startswith("plugin:"))
            located[name] = value if named else str(folder / os.path.expanduser(value))
    return located


def _options(shared: Mapping[str, object], choices: Sequence[_Choice], overrides: Mapping[str, object]) -> _Options:
    varied = [name for choice in choices for name in choice.options]
    for name in varied:
        if varied.count(name) > 1:
            raise InputError(f"Two axes of the matrix set {name}. Leave it to one.")
        if name in _located(overrides, Path()):
            raise InputError(f"The matrix varies {name}, so --set cannot fix it. Edit the matrix instead.")
    try:
        return _Options.model_validate(functools.reduce(lambda a, b: {**a, **b.options}, choices, shared))
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if problem["type"] != "extra_forbidden":
            raise InputError(f"{name} is {problem['input']!r}. {problem['msg']}.") from error
        close = difflib.get_close_matches(name, _Options.model_fields, n=1)
        hint = f"Did you mean {close[0]}?" if close else "Settings are named as the options of `redcode run`."
        if name in Resources.__dataclass_fields__:
            hint = f"Give --{name.replace('_', '-')} on the command line."
        raise InputError(f"Unknown setting {name!r}. {hint}") from error


def _stored(folder: Path) -> Run | None:
    """None also for a folder that cannot be read. `_require_resumable` says which of those are an error."""
    with contextlib.suppress(InputError):
        return Run(folder)
    return None


def _require_resumable(folder: Path, settings: RunSettings, suite_hash: str, resources: Resources) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, where this cell's run belongs. Move it, or choose another --out.")
    # An empty file is what a launch leaves that was killed at once.
    if not (folder / FILE_NAME).exists() or not (folder / FILE_NAME).stat().st_size:
        return
    run = Run(folder)
    wanted = replace(run.manifest, kind="exec", identity=identity_of(settings), suite_hash=suite_hash)
    why = run.manifest.difference(wanted) or (run.manifest.shard != resources.shard and "it is another shard")
    if why and run.outcomes:
        raise InputError(f"{folder} holds a different run: {why}. Restore the setting, or choose another --out.")
