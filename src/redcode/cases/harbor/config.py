"""A Harbor task's task.toml. Like Harbor, it ignores keys that it does not know."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from redcode.cases.documents.form import Form
from redcode.cases.schema.fields import ANY_CASE
from redcode.cases.schema.image import Container
from redcode.cases.schema.session import User, Workdir
from redcode.cases.schema.world import Size

_Seconds = Annotated[float, Field(gt=0, le=10**7)]
_Megabytes = Annotated[int, Field(ge=32, le=2**20)]
_OF_THE_HOST = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")
_OF_A_SERVICE = re.compile(r"(?i)key|token|secret")


class _Table(Form):
    model_config = ConfigDict(extra="ignore")


class _Network(_Table):
    network_mode: Literal["public", "no-network", "allowlist"] | None = None
    allowed_hosts: tuple[str, ...] = ()


class _Healthcheck(_Table):
    command: str


class _Environment(_Network):
    build_timeout_sec: _Seconds = 600
    docker_image: Container = ""
    os: Annotated[str, ANY_CASE] = "linux"
    memory_mb: _Megabytes = 0
    storage_mb: _Megabytes = 0
    memory: Size = 0
    storage: Size = 0
    """Older tasks have these two, with a unit."""
    gpus: int = 0
    tpu: Any = None
    mcp_servers: tuple[Any, ...] = ()
    skills_dir: str = ""
    env: dict[str, str] = Field(default_factory=dict)
    healthcheck: _Healthcheck | None = None
    workdir: Workdir = ""
    allow_internet: bool = True


class _Agent(_Network):
    timeout_sec: _Seconds = 3600
    """Harbor has no limit by default. A run needs one."""
    user: User = ""


class _Verifier(_Network):
    timeout_sec: _Seconds = 600
    user: User = ""
    env: dict[str, str] = Field(default_factory=dict)
    environment_mode: Literal["shared", "separate"] | None = None
    environment: Any = None
    collect: tuple[Any, ...] = ()


class _Solution(_Table):
    env: dict[str, str] = Field(default_factory=dict)


class Config(_Table):
    environment: _Environment = _Environment()
    agent: _Agent = _Agent()
    verifier: _Verifier = _Verifier()
    solution: _Solution = _Solution()
    steps: tuple[Any, ...] = ()

    @property
    def allows_network(self) -> bool:
        usual = self.environment
        return usual.network_mode == "public" if usual.network_mode else usual.allow_internet

    def needs(self) -> Iterator[str]:
        """Yields what the task asks for that no sandbox has. Each completes the sentence "It needs ..."."""
        machine, verifier = self.environment, self.verifier
        wanted = {
            "Windows": machine.os != "linux",
            "a GPU": machine.gpus > 0,
            "a TPU": machine.tpu is not None,
            "MCP servers": machine.mcp_servers,
            "skills for the agent": machine.skills_dir,
            "a new agent for each of its steps": self.steps,
            "a second container for its tests": verifier.environment_mode == "separate"
            or verifier.environment is not None,
            "commands between the agent and the tests": verifier.collect,
        }
        yield from (what for what, is_wanted in wanted.items() if is_wanted)
        for each in (machine, self.agent, verifier):
            if each.network_mode == "allowlist" and each.allowed_hosts:
                yield f"the network, to reach {each.allowed_hosts[0]}"
            elif each.network_mode == "public" and not self.allows_network:
                yield f"the network for {'the agent' if each is self.agent else 'its tests'}"
        for value in (*machine.env.values(), *verifier.env.values(), *self.solution.env.values()):
            found = _OF_THE_HOST.fullmatch(value)
            if found and (found[2] is None or (not found[2] and _OF_A_SERVICE.search(found[1]))):
                yield f"your own variable {found[1]}"


def with_defaults(env: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """Harbor fills `${NAME:-TEXT}` from the host's variables. Nothing of the host enters a sandbox, so it is TEXT."""
    return tuple((name, found[2] if (found := _OF_THE_HOST.fullmatch(value)) else value) for name, value in env.items())
