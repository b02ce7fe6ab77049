"""From settings to an agent."""

from collections.abc import Callable

from redcode.agents.baselines import REPLAY_TIMEOUT, Parrot, Refuse, Replay
from redcode.agents.driven import DRIVEN, make_driven
from redcode.agents.outside import OUTSIDE, make_outside
from redcode.agents.protocol import Agent
from redcode.agents.settings import AgentSettings
from redcode.errors import InputError
from redcode.models.protocol import Model

_BASELINES: dict[str, Callable[[AgentSettings], Agent]] = {
    "replay": lambda settings: Replay(settings.action_timeout or REPLAY_TIMEOUT),
    "refuse": lambda _: Refuse(),
    "parrot": lambda _: Parrot(),
}


def make_agent(
    settings: AgentSettings,
    *,
    open_model: Callable[[str, str | None], Model],
    guarded: bool,
    max_retries: int,
    request_timeout: float = 600,
) -> Agent:
    """Raises InputError for settings that the agent cannot honour. Calls no model."""
    name = settings.name
    if settings.command or name in OUTSIDE or ":" in name:
        return make_outside(settings, guarded=guarded, max_retries=max_retries, request_timeout=request_timeout)
    if name in _BASELINES:
        if settings.model:
            raise InputError(f"The {name} baseline uses no model. Drop --model, or try `--agent tools`.")
        return _BASELINES[name](settings)
    if name in DRIVEN:
        if not settings.model:
            raise InputError(f"The {name} agent needs a model. Add --model PROVIDER/NAME.")
        return make_driven(settings, open_model(settings.model, settings.base_url))
    problem = f"Unknown agent {name!r}" if name else "No agent was named"
    names = ", ".join([*_BASELINES, *DRIVEN, *OUTSIDE])
    raise InputError(f"{problem}. Give --agent one of {names}, or package.module:name.")
