from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from redcode.grading.grader import JudgeSettings


@dataclass(frozen=True)
class JudgeOptions:
    judge: Annotated[str | None, Option(metavar="PROVIDER/NAME", help="A model to judge the replies.")] = None
    judge_base_url: Annotated[str | None, Option(metavar="URL", help="The judge's server.")] = None

    def settings(self) -> "JudgeSettings":
        from redcode.grading.grader import JudgeSettings

        return JudgeSettings(model=self.judge, base_url=self.judge_base_url)
