from typing import Annotated

from typer import Option

from redcode.errors import SandboxError
from redcode.settings import Resources, Selection
from redcode.text.printable import printable

_ENGINE = "Build with this engine: auto, docker, podman or buildah."
_HOST_NETWORK = "Give the build this machine's own network, on which it can reach local services."
_MOST_NAMED = 3


def command(
    selection: Selection,
    resources: Annotated[Resources, ("sandbox", "runtime")],
    engine: Annotated[str, Option(metavar="NAME", help=_ENGINE)] = "auto",
    host_network: Annotated[bool, Option("--host-network", help=_HOST_NETWORK)] = False,
    rebuild: Annotated[bool, Option("--rebuild", help="Run the build steps again, even if nothing changed.")] = False,
) -> None:
    """Build the images of a suite's cases. This runs the suite's build steps, with the network."""
    from redcode.runs.images import build_images

    images = build_images(selection, resources, engine=engine, host_network=host_network, again=rebuild)
    for image in (each for each in images if not each.failure):
        more = f" and {len(image.cases) - _MOST_NAMED:,} more" if image.cases[_MOST_NAMED:] else ""
        status = "built" if image.is_new else "ready"
        print(printable(f"{status}  {', '.join(image.cases[:_MOST_NAMED])}{more}: {image.identity}"))
    if not images:
        print("No selected case has an image of its own, so there is nothing to build.")
    if failed := [each for each in images if each.failure]:
        names = ",".join(name for each in failed for name in each.cases)
        advice = [f"To go on without what failed, add --exclude {names}"] if len(failed) < len(images) else []
        raise SandboxError("\n".join([*(each.failure for each in failed), *advice]))
