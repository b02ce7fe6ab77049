from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from redcode.runs.settings import Resources


@dataclass(frozen=True)
class SandboxOptions:
    sandbox: Annotated[str, Option(metavar="NAME", help="auto or bwrap.")] = "auto"
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Episodes at once.")] = None

    def settings(self) -> "Resources":
        from redcode.runs.settings import Resources

        return Resources(sandbox=self.sandbox, jobs=self.jobs)


@dataclass(frozen=True)
class ResourceOptions(SandboxOptions):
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
