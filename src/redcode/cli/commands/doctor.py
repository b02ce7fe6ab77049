from typing import Annotated

import typer

from redcode.cli.status import FAILED
from redcode.errors import SandboxError
from redcode.printable import printable


def command(
    build: Annotated[bool, typer.Option("--build", help="Build the sandbox image if there is none.")] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Build the sandbox image anew.")] = False,
) -> None:
    """Check that sandboxes work here, and say how to mend what does not."""
    import asyncio

    from redcode.sandbox.backends import open_backend
    from redcode.sandbox.image import ensure_image, find_image
    from redcode.sandbox.requirements import Diagnosis, examine_host

    if rebuild or (build and not any(each.cure for each in examine_host())):
        ensure_image(rebuild=rebuild)
    diagnoses = list(examine_host())
    if not any(each.cure for each in diagnoses) and find_image():
        try:
            asyncio.run(open_backend("bwrap"))
            diagnoses.append(Diagnosis("isolation", "proven by probes in a real sandbox"))
        except SandboxError as error:
            cause = str(error).removesuffix(" Run `redcode doctor`.")
            diagnoses.append(Diagnosis("isolation", cause, "Try `redcode doctor --rebuild`."))
    for each in diagnoses:
        print(printable(f"{'FAILED' if each.cure else 'ok':<7}{each.subject}: {each.finding}"))
        if each.cure:
            print(f"       {each.cure}")
    if any(each.cure for each in diagnoses):
        raise typer.Exit(FAILED)
