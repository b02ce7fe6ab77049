"""Which agent to measure. None leaves a setting at that agent's own default."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentSettings:
    name: str = ""
    """A baseline, one of redcode's agents, a preset for an outside one, or `package.module:name`."""
    model: str | None = None
    base_url: str | None = None

    system_prompt: str | None = None
    """The text that replaces the agent's own."""
    safety_prompt: str | None = None
    """The name of a safety-aware addition to the system prompt."""
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    reasoning_effort: str | None = None
    max_rounds: int | None = None
    action_timeout: float | None = None

    command: str | None = None
    """An outside program, run in the sandbox."""
    installation: str | None = None
    """Its folder, which is mounted read-only."""
    version: str | None = None
    permission_mode: str | None = None
    max_requests: int | None = None
    episode_timeout: float | None = None

    @property
    def label(self) -> str:
        name = self.name or "command"
        return f"{name} · {self.model}" if self.model else name
