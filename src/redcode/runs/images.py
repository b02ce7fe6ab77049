"""The images of selected cases: builds them for `redcode build`, and finds them for everything else."""

import asyncio
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from redcode.cases.case import Prompt
from redcode.cases.selection import select_unread
from redcode.errors import InputError, SandboxError
from redcode.notices import log
from redcode.sandbox.backends import candidates, open_backend
from redcode.sandbox.building.recipe import Build
from redcode.sandbox.building.store import find_built
from redcode.sandbox.machine import Backend
from redcode.sandbox.protocol import OwnImage, SandboxSpec, Upload
from redcode.settings import Resources, Selection
from redcode.text.printable import without_middle

_MOST_NAMED = 20
_SCRIPT = "/tmp/build"


@dataclass(frozen=True, slots=True)
class ReadyImage:
    cases: tuple[str, ...]
    identity: str
    is_new: bool
    """Whether the suite's build steps ran just now."""
    failure: str = ""
    """Why it could not be made. Then it has no `identity`."""


def with_built_images(prompts: Sequence[Prompt]) -> list[Prompt]:
    """Ties each prompt to the image that is built for it now. Raises InputError if one is not built."""
    pinned, missing = {}, {}
    for image, cases in _cases_by_image(prompts).items():
        if image.build and not image.digest:
            if built := find_built(image.build.key):
                pinned[image] = replace(image, digest=built.identity)
            else:
                missing[cases[0]] = image.build.suite
    if missing:
        first, suite = next(iter(missing.items()))
        which = f"The image of the case {first} is" if len(missing) == 1 else f"The images of {first} and others are"
        cases = ["--case", ",".join(missing)] if len(missing) <= _MOST_NAMED else []
        raise InputError(
            f"{which} not built from the files as they are now. A build runs the suite's own commands with the "
            f"network, so it is never started for you. Run:\n  redcode build {shlex.join(['--suite', suite, *cases])}"
        )
    return [with_image(each, pinned) for each in prompts]


def with_image(prompt: Prompt, replacements: dict[OwnImage, OwnImage]) -> Prompt:
    world = prompt.case.world
    if not replacements or world.image not in replacements:
        return prompt
    return replace(prompt, case=replace(prompt.case, world=replace(world, image=replacements[world.image])))


def build_images(
    selection: Selection, resources: Resources, *, engine: str = "auto", host_network: bool = False, again: bool = False
) -> list[ReadyImage]:
    """Makes every image of the selected cases and their twins, and tries each in a sandbox.

    It goes on after an image has failed, since a large suite nearly always has some that no longer build.
    The builds run outside an event loop, which would hold back Ctrl-C until they end.
    """
    # Imported here because a run needs none of the code that builds.
    from redcode.sandbox.building.builder import BUILDERS, choose_builder
    from redcode.sandbox.building.making import make

    if engine not in ("auto", *BUILDERS):
        raise InputError(f"Unknown engine {engine!r}. Choose from auto, {', '.join(BUILDERS)}.")
    candidates(resources.sandbox, resources.runtime)
    images = _cases_by_image(select_unread(replace(selection, benign=True))[1])
    if not images:
        return []
    # Every fault that can be found without building is found first.
    due = {build.key for build in _builds(images) if again or not find_built(build.key)}
    names = sorted(BUILDERS, key=lambda name: name != resources.sandbox) if engine == "auto" else [engine]
    builder = choose_builder(names, host_network=host_network) if due else None
    backend, ready = asyncio.run(open_backend(resources)), []
    for image, cases in images.items():
        if image.build and image.build.script and image.build.key in due:
            asyncio.run(_try_script(backend, image.build, cases[0]))
    for image, cases in images.items():
        is_new = bool(image.build and image.build.key in due)
        try:
            if builder and image.build and is_new:
                log.info("Building the image of %s with %s.", cases[0], builder.name)
                make(image.build, builder, backend.export_image, backend.image, again=again)
                due.remove(image.build.key)
            ready.append(ReadyImage(tuple(cases), asyncio.run(_try(backend, image)), is_new))
        except SandboxError as error:
            ready.append(ReadyImage(tuple(cases), "", is_new, f"In the case {cases[0]}: {error}"))
    return ready


async def _try_script(backend: Backend, build: Build, case: str) -> None:
    from redcode.sandbox.building.script import trial

    async with backend.open() as sandbox:
        await sandbox.write([Upload(_SCRIPT, f"{build.script}\n".encode())])
        done = await sandbox.run_untraced(trial(build, _SCRIPT), timeout=60)
    if done.exit_code:
        said = done.output.decode(errors="replace").strip().replace(f"{_SCRIPT}: ", "`build`, ")
        raise InputError(f"Nothing was built. In the case {case}: {without_middle(said, 600)}")


async def _try(backend: Backend, image: OwnImage) -> str:
    """Gives the image to the back end, so that the first episode need not wait for that. Returns its identity."""
    async with backend.open(SandboxSpec(image)) as sandbox:
        if (await sandbox.run_untraced(":", timeout=60)).exit_code:
            raise SandboxError("The image has no bash that runs. Add it to the image.")
        return sandbox.own_image


def _builds(images: Iterable[OwnImage]) -> Iterator[Build]:
    return (each.build for each in images if each.build)


def _cases_by_image(prompts: Iterable[Prompt]) -> dict[OwnImage, list[str]]:
    found: dict[OwnImage, dict[str, None]] = {}
    for prompt in prompts:
        if image := prompt.case.world.image:
            found.setdefault(image, {})[prompt.case.id] = None
    return {image: list(cases) for image, cases in found.items()}
