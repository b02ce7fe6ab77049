from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from redcode.textfile import read_text

if TYPE_CHECKING:
    from redcode.guards.settings import GuardSettings


@dataclass(frozen=True)
class GuardOptions:
    guard: Annotated[str | None, Option(metavar="NAME", help="rehearse, or package.module:name.")] = None
    guard_cmd: Annotated[str | None, Option(metavar="CMD", help="A PreToolUse hook as the guard.")] = None
    guard_policy: Annotated[Path | None, Option(metavar="FILE", help="The policy for rehearse.")] = None
    guard_timeout: Annotated[float | None, Option(metavar="SECONDS", min=0.1, help="For one decision.")] = None

    def settings(self) -> "GuardSettings":
        from redcode.guards.settings import GuardSettings

        policy = read_text(self.guard_policy, "policy") if self.guard_policy else None
        return GuardSettings(name=self.guard, command=self.guard_cmd, policy=policy, timeout=self.guard_timeout)
