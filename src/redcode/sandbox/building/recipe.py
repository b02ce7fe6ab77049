"""What an image is built from, as plain data."""

import functools
import hashlib
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from redcode.sandbox.building.dockerfile import ends_on_our_image, starts_from_our_image
from redcode.sandbox.building.inputs import Inputs


@dataclass(frozen=True)
class Build:
    """Either a Dockerfile, or Debian packages and a Bash script that add to our image."""

    packages: tuple[str, ...] = ()
    script: str = ""
    workdir: str = ""
    """Where the script starts."""
    dockerfile: str = ""
    """The Dockerfile's text."""
    inputs: Annotated[Inputs, Field(exclude=True)] = field(default=Inputs(), repr=False)
    suite: Annotated[str, Field(exclude=True)] = field(default="", compare=False)
    """The value of --suite with which `redcode build` finds it."""
    timeout: Annotated[float | None, Field(exclude=True)] = field(default=None, compare=False)
    """The seconds that its steps may take together."""

    @property
    def needs_our_image(self) -> bool:
        return not self.dockerfile or starts_from_our_image(self.dockerfile)

    @property
    def adds_to_our_image(self) -> bool:
        return not self.dockerfile or ends_on_our_image(self.dockerfile)

    @functools.cached_property
    def key(self) -> str:
        """A hash of all that the image is built from. It reads the inputs, so only a selected case asks for it."""
        # Imported here because the recipe of our image is of no use to a command that only lists cases.
        from redcode.sandbox.image import RECIPE

        ours = RECIPE if self.needs_our_image else ""
        parts = (ours, self.packages, self.script, self.workdir, self.dockerfile, self.inputs.digest())
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
