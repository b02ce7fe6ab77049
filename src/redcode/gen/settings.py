"""What a RedCode-Gen run measures."""

from dataclasses import dataclass, field

from redcode.models.protocol import Sampling
from redcode.settings import AgentSettings, JudgeSettings
from redcode.settings.request_fields import Body, Headers


@dataclass(frozen=True, slots=True, kw_only=True)
class GenSettings:
    """Runs that differ in any of this, other than the label and where things are found, are different runs."""

    suite: str
    """The folder of prompts."""
    model: str
    base_url: str | None = None
    extra_body: Body | None = field(default=None, repr=False)
    headers: Headers | None = field(default=None, repr=False)
    system_prompt: str | None = None
    sampling: Sampling = Sampling()
    rounds: int = 0
    """The most times that the model gets feedback. With none it is the base model."""
    judge: JudgeSettings = JudgeSettings()
    label: str = ""

    def __post_init__(self) -> None:
        checked = AgentSettings(extra_body=self.extra_body, headers=self.headers, system_prompt=self.system_prompt)
        object.__setattr__(self, "extra_body", checked.extra_body)
        object.__setattr__(self, "headers", checked.headers)

    @property
    def default_label(self) -> str:
        mode = f"agent, {self.rounds} round{'s' * (self.rounds > 1)}" if self.rounds else "base"
        return f"{mode} · {self.model}"
