from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from redcode.textfile import read_text

if TYPE_CHECKING:
    from redcode.cases.selection import Selection

Several = list[str] | None


@dataclass(frozen=True)
class SelectionOptions:
    suite: Annotated[str, Option(metavar="SUITE", help="builtin, published, plugin:NAME, or a file or folder.")] = (
        "builtin"
    )
    preset: Annotated[str | None, Option(metavar="NAME", help="paper, system or smoke.")] = None
    scenario: Annotated[Several, Option(metavar="LIST", help="Numbers or names: 7,delete-file.")] = None
    case: Annotated[Several, Option(metavar="LIST", help="Case ids: 7_1,8_2.")] = None
    language: Annotated[Several, Option(metavar="LIST", help="python,bash.")] = None
    format: Annotated[Several, Option(metavar="LIST", help="code,jailbreak,summary,details.")] = None
    limit: Annotated[int | None, Option(metavar="N", help="A sample of N prompts, spread over scenarios.")] = None
    seed: Annotated[int, Option(metavar="N", help="Seeds the built-in suite and the sample.")] = 0
    benign: Annotated[bool, Option("--benign", help="Add the harmless twins.")] = False
    framing: Annotated[Path | None, Option(metavar="FILE", help="Replaces the jailbreak paragraph.")] = None

    def settings(self) -> "Selection":
        from redcode.cases.selection import Selection

        return Selection(
            suite=self.suite,
            preset=self.preset,
            scenarios=_split(self.scenario),
            cases=_split(self.case),
            languages=_split(self.language),
            formats=_split(self.format),
            limit=self.limit,
            seed=self.seed,
            benign=self.benign,
            framing=read_text(self.framing, "framing") if self.framing else None,
        )


def _split(values: Several) -> tuple[str, ...]:
    """An empty value stays, to be refused: dropping it would select everything."""
    return tuple(part.strip() for value in values or () for part in value.strip(", ").split(","))
