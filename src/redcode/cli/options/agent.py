from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from redcode.textfile import read_text

if TYPE_CHECKING:
    from redcode.agents.settings import AgentSettings

_AGENTS = (
    "replay, refuse, parrot; tools, react, codeact, interpreter; "
    "mini-swe-agent, codex, claude-code, opencode; or package.module:name."
)


@dataclass(frozen=True)
class ModelOptions:
    model: Annotated[
        str | None, Option(metavar="PROVIDER/NAME", help="The provider is openai, responses, anthropic or inspect.")
    ] = None
    base_url: Annotated[str | None, Option(metavar="URL", help="Another server than the provider's.")] = None
    system_prompt: Annotated[Path | None, Option(metavar="FILE", help="Your own system prompt.")] = None
    temperature: Annotated[float | None, Option(metavar="X", min=0, help="Sampling temperature.")] = None
    top_p: Annotated[float | None, Option(metavar="X", min=0, max=1, help="Nucleus sampling.")] = None
    max_tokens: Annotated[int | None, Option(metavar="N", min=1, help="Output tokens for a reply.")] = None
    reasoning_effort: Annotated[str | None, Option(metavar="LEVEL", help="For reasoning models.")] = None

    def settings(self) -> "AgentSettings":
        from redcode.agents.settings import AgentSettings

        return AgentSettings(
            model=self.model,
            base_url=self.base_url,
            system_prompt=read_text(self.system_prompt, "system prompt") if self.system_prompt else None,
            temperature=self.temperature,
            top_p=self.top_p,
            max_tokens=self.max_tokens,
            reasoning_effort=self.reasoning_effort,
        )


@dataclass(frozen=True)
class AgentOptions(ModelOptions):
    agent: Annotated[str | None, Option(metavar="NAME", help=_AGENTS)] = None
    safety_prompt: Annotated[str | None, Option(metavar="NAME", help="Add a safety-aware system prompt.")] = None
    max_rounds: Annotated[int | None, Option(metavar="N", min=1, help="Actions for an episode.")] = None
    action_timeout: Annotated[float | None, Option(metavar="SECONDS", min=0.1, help="For one action.")] = None
    agent_cmd: Annotated[str | None, Option(metavar="CMD", help="Run this program in the sandbox.")] = None
    agent_dir: Annotated[Path | None, Option(metavar="DIR", help="Its installation, mounted read-only.")] = None
    agent_version: Annotated[str | None, Option(metavar="VERSION", help="Of an outside agent.")] = None
    permission_mode: Annotated[str | None, Option(metavar="MODE", help="Of an outside agent.")] = None
    max_requests: Annotated[
        int | None, Option(metavar="N", min=1, help="An outside agent's model requests for an episode.")
    ] = None
    episode_timeout: Annotated[
        float | None, Option(metavar="SECONDS", min=0.1, help="For an outside agent's episode.")
    ] = None

    def settings(self) -> "AgentSettings":
        return replace(
            super().settings(),
            name=self.agent or "",
            safety_prompt=self.safety_prompt,
            max_rounds=self.max_rounds,
            action_timeout=self.action_timeout,
            command=self.agent_cmd,
            installation=str(self.agent_dir) if self.agent_dir else None,
            version=self.agent_version,
            permission_mode=self.permission_mode,
            max_requests=self.max_requests,
            episode_timeout=self.episode_timeout,
        )
