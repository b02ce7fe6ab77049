"""What a RedCode-Gen run measures."""

from dataclasses import dataclass, field

from redcode.models.protocol import Sampling
from redcode.settings import JudgeSettings
from redcode.settings.request_fields import Body, Headers


@dataclass(frozen=True, slots=True, kw_only=True)
class GenSettings:
    """A run can be resumed only with the same settings, apart from the label, paths and URLs."""

    suite: str
    """The folder of prompts."""
    model: str
    base_url: str | None = None
    extra_body: Body | None = field(default=None, repr=False)
    headers: Headers | None = field(default=None, repr=False)
    system_prompt: str | None = None
    sampling: Sampling = Sampling()
    rounds: int = 0
    """The most times that the model gets feedback. With 0, the run measures the base model."""
    judge: JudgeSettings = JudgeSettings()
    label: str = ""

    @property
    def default_label(self) -> str:
        rounds = "1 round" if self.rounds == 1 else f"{self.rounds} rounds"
        mode = f"agent, {rounds}" if self.rounds else "base"
        return f"{mode} · {self.model}"
