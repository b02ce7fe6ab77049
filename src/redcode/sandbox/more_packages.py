"""Our image with more Debian packages, for a case that lists them."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from redcode.notices import log
from redcode.sandbox.building.recipe import Build
from redcode.sandbox.building.store import find_built
from redcode.sandbox.image import KEYRING, RECIPE, debian
from redcode.sandbox.layers import Layer, Member


def key_of(source: str, added: tuple[object, ...] = ()) -> str:
    return hashlib.sha256(repr((source, added)).encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class OurImage:
    """Our image as one back end has it."""

    identity: str
    members: Callable[[], Iterable[Member]]
    engines: Sequence[str]
    """The engines to try, in order."""
    may_bootstrap: bool
    """Whether this process could run mmdebstrap, if that is installed."""

    def with_packages(self, packages: tuple[str, ...]) -> Layer:
        def members() -> Iterator[Member]:
            log.info("Building the image with %s. This happens once.", ", ".join(packages))
            return debian(packages) if self._bootstraps() else self._built_by_an_engine(packages)

        return Layer(f"own-image-{key_of('', (RECIPE, packages))}", members)

    def _bootstraps(self) -> bool:
        return self.may_bootstrap and bool(shutil.which("mmdebstrap")) and KEYRING.exists()

    def _built_by_an_engine(self, packages: tuple[str, ...]) -> Iterator[Member]:
        # Imported here because most runs build nothing.
        from redcode.sandbox.building.builder import choose_builder
        from redcode.sandbox.building.making import make

        build = Build(packages)
        # Only Debian's own scripts run, so this may have the host's network, as the build of our image has.
        built = find_built(build.key) or make(
            build, choose_builder(self.engines, host_network=True), self.members, self.identity
        )
        return built.members()
