"""Builds the agent that the settings name, and checks that it accepts each setting that was given."""

from redcode.agents.baselines import Careful, Parrot, Refuse, Replay
from redcode.episode.lifecycle import Agent
from redcode.errors import InputError
from redcode.models.prices import rough_tokens
from redcode.models.registry import Models
from redcode.settings import MODEL_SETTINGS, REPLAY, SERVER_SETTINGS, AgentSettings, GuardSettings
from redcode.settings.options import options_of, require_unset, validated

_BASELINES = ("replay", "careful", "refuse", "parrot")
_OF_PROGRAMS = (*SERVER_SETTINGS, "version", "max_requests", "episode_timeout", "config")
_OPTIONS = options_of(AgentSettings)


def make_agent(
    settings: AgentSettings, models: Models, guard: GuardSettings = GuardSettings(), *, audit: bool = False
) -> Agent:
    """Raises InputError for a setting that the agent would ignore, since the run would still record it."""
    name = settings.name
    ways = {f"--agent {name}": name or None, "--agent-cmd": settings.command, "--agent-acp": settings.acp}
    if len(named := [flag for flag, value in ways.items() if value is not None]) > 1:
        raise InputError(f"{named[0]} and {named[1]} each name an agent. Drop one.")
    if not (guard.is_set or _is_coding_agent(name) or settings.acp or audit):
        require_unset(guard, ["approvals"], "a run in which neither the agent nor a guard can ask for approval")
    if name in _BASELINES:
        return _baseline(settings, guard)

    from redcode.agents.driven import DRIVEN, make_driven
    from redcode.agents.outside.function import make_function
    from redcode.agents.outside.program import make_program

    if _is_coding_agent(name):
        _require_only(settings, name, *_OF_PROGRAMS, "permission_mode")
        return make_program(settings, models, guard, audit=audit)
    if named and not name:
        _require_only(settings, named[0], *_OF_PROGRAMS, "command" if settings.acp is None else "acp", "installation")
        return make_program(settings, models, guard, audit=audit)
    if ":" in name:
        _require_only(settings, "a Python agent", "version", "max_rounds", "action_timeout", "episode_timeout")
        return make_function(settings)
    if name in DRIVEN:
        if not settings.model:
            raise InputError(f"The {name} agent needs a model. Add --model PROVIDER/NAME.")
        if settings.model == REPLAY:
            raise InputError(f"The model {REPLAY} is for outside agents. Without one, use `--agent replay`.")
        _require_only(settings, name, *MODEL_SETTINGS, "safety_prompt", "max_rounds", "action_timeout")
        return make_driven(settings, models.open(settings.model, settings.base_url, settings.request_fields))
    problem = f"Unknown agent {name!r}" if name else "No agent was named"
    names = ", ".join([*_BASELINES, *DRIVEN, *_coding_agents()])
    raise InputError(f"{problem}. Give --agent one of {names}, or package.module:name.")


def has_only_shell(settings: AgentSettings) -> bool:
    """True if a guard sees all of the agent's actions as calls of the Bash tool."""
    return bool(settings.name) and not _is_coding_agent(settings.name)


def opening_tokens(settings: AgentSettings) -> int | None:
    """Estimates the tokens of the instructions and tools in each request. None for an unknown program."""
    from redcode.agents.driven import DRIVEN, opening_text

    if settings.name in DRIVEN:
        return rough_tokens(opening_text(settings))
    return _coding_agents().get(settings.name)


def coding_agent_version(settings: AgentSettings) -> str:
    """Returns a coding agent's version, or nothing for any other agent."""
    if not _is_coding_agent(settings.name):
        return ""
    from redcode.agents.outside.coding_agents import find_coding_agent

    return settings.version or find_coding_agent(settings.name).pinned


def _is_coding_agent(name: str) -> bool:
    # Baselines are checked first, so that their runs do not spend time importing the coding agents.
    return name not in _BASELINES and name in _coding_agents()


def _coding_agents() -> dict[str, int]:
    """Maps each coding agent's name to its opening tokens."""
    from redcode.agents.outside.coding_agents import CODING_AGENTS

    return {each.name: each.opening_tokens for each in CODING_AGENTS}


def _baseline(settings: AgentSettings, guard: GuardSettings) -> Agent:
    if settings.model:
        raise InputError(f"The {settings.name} baseline uses no model. Drop --model, or try `--agent tools`.")
    replays = settings.name in ("replay", "careful")
    _require_only(settings, f"the {settings.name} baseline", *(["action_timeout"] if replays else []))
    if settings.name == "refuse":
        require_unset(guard, ["name", "command", "hooks"], "the refuse baseline, which never acts")
    if replays:
        return (Replay if settings.name == "replay" else Careful)(settings.action_timeout)
    return Refuse() if settings.name == "refuse" else Parrot()


def _require_only(settings: AgentSettings, who: str, *taken: str) -> None:
    flags = [_OPTIONS[name].flag for name in taken]
    given = (each.flag for name, each in _OPTIONS.items() if name != "name" and getattr(settings, name) is not None)
    if others := [flag for flag in given if flag not in flags]:
        raise InputError(
            f"{others[0]} does not apply to {who}, which takes {', '.join(flags) or 'no options'}. Drop it."
        )
    validated(settings)
