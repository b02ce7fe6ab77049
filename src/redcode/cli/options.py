"""Lets a command take a class of settings as one parameter, and gives it an option for each setting."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

from redcode.settings import MODEL_SETTINGS, AgentSettings, Resources
from redcode.settings.options import Option, all_options, from_options, options_of

# A command with one of these annotations gets options for the listed fields only.
ModelOptions = Annotated[AgentSettings, MODEL_SETTINGS]
SandboxOptions = Annotated[Resources, ("sandbox", "runtime", "jobs", "max_memory", "max_processes")]
LocalOptions = Annotated[SandboxOptions, ("max_retries", "request_timeout", "max_tokens_total")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Check all input and estimate the cost, but play nothing.")]
RunFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The run's folder.")]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    own = inspect.signature(command).parameters
    classes: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in own.items():
        hint = parameter.annotation
        kind, *subsets = get_args(hint) if get_origin(hint) is Annotated else [hint]
        if is_dataclass(kind):
            classes[name] = kind
            wanted = [each for subset in subsets for each in subset]
            parameters += map(_parameter, [options_of(kind)[each] for each in wanted] or all_options(kind))
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def flattened(**values: Any) -> None:
        command(**{name: from_options(classes[name], values) if name in classes else values[name] for name in own})

    flattened.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flattened.__annotations__ = {each.name: each.annotation for each in parameters}
    return flattened


def _parameter(option: Option) -> inspect.Parameter:
    written = option.parse or option.metavar == "JSON"
    kind = list[str] | None if option.is_list or option.repeated else str | None if written else option.type
    default = None if option.default in ("", ()) else option.default
    declared = typer.Option(option.flag, metavar=option.metavar or None, help=option.help)
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, declared]
    )
