import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from redcode.errors import InputError

if TYPE_CHECKING:
    from redcode.runs.settings import Resources


@dataclass(frozen=True)
class SandboxOptions:
    sandbox: Annotated[str, Option(metavar="NAME", help="auto, bwrap, docker or podman.")] = "auto"
    runtime: Annotated[str | None, Option(metavar="NAME", help="A container engine's runtime, such as runsc.")] = None
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Episodes at once.")] = None

    def settings(self) -> "Resources":
        from redcode.runs.settings import Resources

        return Resources(sandbox=self.sandbox, runtime=self.runtime, jobs=self.jobs)


@dataclass(frozen=True)
class LocalResourceOptions(SandboxOptions):
    """For commands that call models and work on this machine alone."""

    max_retries: Annotated[int, Option(metavar="N", min=0, help="For a failed model request.")] = 5
    request_timeout: Annotated[float, Option(metavar="SECONDS", min=0.1, help="For a model request.")] = 600.0
    max_tokens_total: Annotated[
        int | None, Option(metavar="N", min=1, help="Stop, resumably, once the run has used this many.")
    ] = None

    def settings(self) -> "Resources":
        return replace(
            super().settings(),
            max_retries=self.max_retries,
            request_timeout=self.request_timeout,
            max_tokens_total=self.max_tokens_total,
        )


@dataclass(frozen=True)
class ResourceOptions(LocalResourceOptions):
    """For commands whose episodes can be spread over machines."""

    shard: Annotated[
        str | None, Option(metavar="I/N", help="Play only the Ith of N parts. `redcode merge` joins them.")
    ] = None
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Play on a running Ray cluster: HOST:PORT, or auto.")] = (
        None
    )

    def settings(self) -> "Resources":
        return replace(super().settings(), shard=None if self.shard is None else _shard(self.shard), ray=self.ray)


def _shard(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text.strip())):
        raise InputError(f"The shard {text!r} is not I/N. For the second of eight parts, write --shard 2/8.")
    return int(found[1]), int(found[2])
