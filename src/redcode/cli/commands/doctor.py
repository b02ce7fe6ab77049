from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from redcode.cli.options import SandboxOptions
from redcode.cli.status import FAILED
from redcode.errors import SandboxError
from redcode.settings import Resources
from redcode.settings.options import require_unset
from redcode.text.printable import printable

if TYPE_CHECKING:
    from redcode.sandbox.requirements import Diagnosis


def command(
    resources: SandboxOptions,
    build: Annotated[bool, typer.Option("--build", help="Build the sandbox image if there is none.")] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Build the sandbox image again.")] = False,
) -> None:
    """Check that sandboxes work here, and say how to fix any problem."""
    from redcode.sandbox.backends import candidates

    require_unset(resources, ["jobs"], "`doctor`, which plays no episode")
    for name in candidates(resources.sandbox, resources.runtime):
        diagnoses = _diagnose(replace(resources, sandbox=name), build=build or rebuild, rebuild=rebuild)
        for each in diagnoses:
            print(printable(f"{'FAILED' if each.cure else 'ok':<7}{each.subject}: {each.finding}"))
            if each.cure:
                print(f"       {each.cure}")
        if not any(each.cure for each in diagnoses):
            print(f"Runs will use {name}.")
            return
    raise typer.Exit(FAILED)


def _diagnose(resources: Resources, *, build: bool, rebuild: bool) -> list["Diagnosis"]:
    import asyncio

    from redcode.sandbox.backends import describe_limits, examine, open_backend
    from redcode.sandbox.container_image import ensure_container_image, find_container_image
    from redcode.sandbox.image import ensure_image, find_image
    from redcode.sandbox.requirements import Diagnosis, HostError

    name = resources.sandbox
    if build and not any(each.cure and each.subject != "image" for each in examine(name)):
        if name == "bwrap":
            ensure_image(rebuild=rebuild)
        else:
            ensure_container_image(name, rebuild=rebuild)
    diagnoses = examine(name)
    if any(each.cure for each in diagnoses):
        return diagnoses
    if not (find_image() if name == "bwrap" else find_container_image(name)):
        return [*diagnoses, Diagnosis("isolation", "not tested until there is an image; `--build` builds it now")]
    try:
        backend = asyncio.run(open_backend(resources))
    except HostError as error:
        return [*diagnoses, Diagnosis("isolation", error.finding, error.cure)]
    except SandboxError as error:
        cause = str(error).removesuffix(" Run `redcode doctor`.")
        return [*diagnoses, Diagnosis("isolation", cause, "Try `redcode doctor --rebuild`, or another --sandbox.")]
    return [
        *diagnoses,
        Diagnosis("isolation", "tested in a real sandbox"),
        *describe_limits(backend),
    ]
