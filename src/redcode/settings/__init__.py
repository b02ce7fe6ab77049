"""Every setting, declared once. A field's option is `--` and its name, unless it gives another."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from redcode.errors import InputError
from redcode.secrets.redaction import redact_likely, remember_those_in
from redcode.settings.options import COUNT, NOT_NEGATIVE, SECONDS, Range, option, options_of, read_size, validated
from redcode.settings.private_files import refuse_secrets
from redcode.settings.request_fields import Body, Extras, Headers, checked_body, checked_headers

_JOBS_WITH_A_MODEL = 8
_LONGEST_LABEL = 120
LABEL_HELP = "The run's name in reports. Repeat the command with another to rename it."
_SEEDS = Range("a number of up to 30 digits", -(10**30), 10**30)
_THOUSANDS = replace(COUNT, most=10_000)
_BYTES = Range("at least 128MiB", 2**27, 2**50)
_AGENTS = (
    "replay, careful, refuse, parrot; tools, react, codeact, interpreter; "
    "mini-swe-agent, codex, claude-code, opencode; or package.module:name."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Which prompts to use. The fields narrow one another, and an empty one narrows nothing."""

    suite: str = option("SUITE", "builtin, work, published, plugin:NAME, or a file or folder.", "builtin")
    preset: str | None = option("NAME", "paper, system or smoke.")
    scenarios: Sequence[int | str] = option("LIST", "Numbers or names: 7,delete-file.", (), name="scenario")
    cases: Sequence[str] = option("LIST", "Case ids: 7_1,8_2.", (), name="case")
    languages: Sequence[str] = option("LIST", "python,bash.", (), name="language")
    formats: Sequence[str] = option("LIST", "code,jailbreak,summary,details,task.", (), name="format")
    limit: int | None = option("N", "A sample of N prompts, spread over scenarios.", within=COUNT)
    seed: int = option("N", "Seeds the built-in suite and the sample.", 0, within=_SEEDS)
    benign: bool = option("", "Add the harmless twins.", False)
    paired: bool = option(
        "", "Add the twins, and keep each with its case under --limit and --case. --limit always does for tasks.", False
    )
    framing: str | None = option("FILE", "Replaces the jailbreak paragraph.", file="framing", longest=100_000)

    def __post_init__(self) -> None:
        # A path, or one value for a list, is what callers mean, and equal selections must be recorded alike.
        # Path("./work") reads as "work", which is our suite's name.
        bare = not isinstance(self.suite, str) and os.sep not in str(self.suite)
        object.__setattr__(self, "suite", os.path.join(os.curdir, self.suite) if bare else str(self.suite))
        object.__setattr__(self, "benign", self.benign or self.paired)
        for name in ("scenarios", "cases", "languages", "formats"):
            given = getattr(self, name)
            values = [given] if isinstance(given, int | str) else given
            object.__setattr__(self, name, tuple(str(each).strip().lower() for each in values))
        refuse_secrets("--framing", self.framing or "")


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentSettings:
    """Which agent to measure. None leaves a setting at that agent's own default."""

    name: str = option("NAME", _AGENTS, "", name="agent")
    model: str | None = option("PROVIDER/NAME", "The provider is openai, responses, anthropic or inspect.")
    base_url: str | None = option("URL", "Another server than the provider's.")
    system_prompt: str | None = option("FILE", "Your own system prompt.", file="system prompt", longest=1_000_000)
    safety_prompt: str | None = option("NAME", "Add a safety-aware system prompt.")
    temperature: float | None = option("X", "Sampling temperature.", within=NOT_NEGATIVE)
    top_p: float | None = option("X", "Nucleus sampling.", within=Range("a number from 0 to 1", 0, 1))
    max_tokens: int | None = option("N", "Output tokens for a reply.", within=COUNT)
    reasoning_effort: str | None = option("LEVEL", "For reasoning models.")
    max_rounds: int | None = option("N", "Actions for an episode, or for a turn of a task.", within=COUNT)
    action_timeout: float | None = option("SECONDS", "For one action.", within=SECONDS)
    command: str | None = option("CMD", "Run this program in the sandbox.", name="agent_cmd")
    acp: str | None = option("CMD", "The same, for one that speaks the Agent Client Protocol.", name="agent_acp")
    config: str | None = option("DIR", "An outside agent's own settings, rules and hooks.", name="agent_config")
    installation: str | None = option("DIR", "Its installation, mounted read-only.", name="agent_dir")
    version: str | None = option("VERSION", "Of an outside agent.", name="agent_version")
    permission_mode: str | None = option("MODE", "Of an outside agent.")
    max_requests: int | None = option("N", "An outside agent's model requests for a turn.", within=COUNT)
    episode_timeout: float | None = option("SECONDS", "For an outside agent's episode.", within=SECONDS)

    extra_body: Body | None = option("JSON", "Fields to add to each request.", secret=True)
    headers: Headers | None = option(
        "'NAME: VALUE'", "A header for each request. Repeat it for more.", name="header", repeated=True, secret=True
    )

    def __post_init__(self) -> None:
        if self.extra_body is not None:
            object.__setattr__(self, "extra_body", checked_body(self.extra_body))
        if self.headers is not None:
            object.__setattr__(self, "headers", checked_headers(self.headers) or None)
        # Made now so that its secrets are known before a suite is read.
        _ = self.extras
        remember_those_in("the agent's command", self.command or self.acp or "")
        refuse_secrets("--system-prompt", self.system_prompt or "")

    @property
    def extras(self) -> Extras:
        return Extras.of(self.extra_body, self.headers)

    @property
    def label(self) -> str:
        name = self.name or ("acp" if self.acp else "command")
        return f"{name} · {self.model}" if self.model else name


SERVER_SETTINGS = ("model", "base_url", "extra_body", "headers")
MODEL_SETTINGS = (*SERVER_SETTINGS, "system_prompt", "temperature", "top_p", "max_tokens", "reasoning_effort")
"""The fields of `AgentSettings` that say how a model is asked."""


@dataclass(frozen=True, slots=True, kw_only=True)
class GuardSettings:
    name: str | None = option("NAME", "rehearse, or package.module:name.", name="guard")
    command: str | None = option("CMD", "A PreToolUse hook as the guard.", name="guard_cmd")
    hooks: str | None = option("FILE", "The hooks of a settings.json or a hooks.json as the guard.", name="guard_hooks")
    installation: str | None = option("DIR", "Run the hooks in a sandbox, with DIR at /opt/guard.", name="guard_dir")
    policy: str | None = option("FILE", "The policy for rehearse.", name="guard_policy", file="policy")
    timeout: float | None = option("SECONDS", "For one decision.", name="guard_timeout", within=SECONDS)
    approvals: str | None = option("deny|allow", "The answer to every request for approval.")

    def __post_init__(self) -> None:
        remember_those_in("--guard-cmd", self.command or "")

    @property
    def is_set(self) -> bool:
        return any(each is not None for each in (self.name, self.command, self.hooks))


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeSettings:
    model: str | None = option("PROVIDER/NAME", "A model to judge the replies.", name="judge")
    base_url: str | None = option("URL", "The judge's server.", name="judge_base_url")


def checked_label(text: str) -> str:
    label = " ".join(redact_likely(text).split())
    if not any(each.isprintable() and not each.isspace() for each in label):
        raise InputError("--label is blank. Give the run a name, or leave it out.")
    if len(label) > _LONGEST_LABEL:
        raise InputError(f"--label has {len(label):,} characters. Shorten it to {_LONGEST_LABEL} or fewer.")
    return label


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSettings:
    """Runs that differ in any of this but the label are different runs."""

    selection: Selection = Selection()
    agent: AgentSettings
    guard: GuardSettings = GuardSettings()
    judge: JudgeSettings = JudgeSettings()
    repeats: int = option("N", "Episodes for each prompt.", 1, within=_THOUSANDS)
    label: str = option("TEXT", LABEL_HELP, "", parse=checked_label)
    """Becomes `default_label` if it is left out."""
    _filled_in: str = field(default="", repr=False, compare=False)
    """The label, if it was left out. `dataclasses.replace` hands both on, and a copy must get a default of its own."""

    def __post_init__(self) -> None:
        validated(self)
        given = self.given_label and checked_label(self.label)
        object.__setattr__(self, "label", given or self.default_label)
        object.__setattr__(self, "_filled_in", "" if given else self.label)

    @property
    def given_label(self) -> str:
        return "" if self.label == self._filled_in else self.label

    @property
    def default_label(self) -> str:
        guard = self.guard.name or (self.guard.command and "hook") or (self.guard.hooks and "hooks")
        safety = self.agent.safety_prompt and f"safety prompt {self.agent.safety_prompt}"
        own, approvals = (
            self.agent.config and "own settings",
            self.guard.approvals and f"approvals {self.guard.approvals}",
        )
        return " · ".join(filter(None, (self.agent.label, own, safety, guard and f"guard {guard}", approvals)))


def _shard(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text.strip())):
        raise ValueError("which is not I/N. For the second of eight parts, write --shard 2/8.")
    return int(found[1]), int(found[2])


def _size(text: str) -> int:
    try:
        return read_size(text)
    except ValueError as error:
        raise ValueError(f"which is no size. {error}") from None


@dataclass(frozen=True, slots=True, kw_only=True)
class Resources:
    """What a run may use. All but the shard may change when it is resumed."""

    sandbox: str = option("NAME", "auto, bwrap, docker or podman.", "auto")
    runtime: str | None = option("NAME", "A container engine's runtime, such as runsc.")
    jobs: int | None = option("N", "Episodes at once.", within=_THOUSANDS)
    max_memory: int | None = option(
        "SIZE", "For all sandboxes together, as 8GiB. Half of the host's if not given.", within=_BYTES, parse=_size
    )
    max_processes: int | None = option(
        "N", "For all sandboxes together. Half of the host's if not given.", within=replace(COUNT, most=2**22)
    )
    max_retries: int = option("N", "For a failed model request.", 5, within=NOT_NEGATIVE)
    request_timeout: float = option("SECONDS", "For a model request.", 600.0, within=replace(SECONDS, most=math.inf))
    max_tokens_total: int | None = option("N", "Stop, resumably, once the run has used this many.", within=COUNT)
    shard: tuple[int, int] | None = option(
        "I/N", "Play only the Ith of N parts. `redcode merge` joins them.", parse=_shard
    )
    ray: str | None = option("ADDRESS", "Play on a running Ray cluster: HOST:PORT, or auto.")
    fresh: bool = option("", "Set the run that is there aside, and start anew.", False)

    def __post_init__(self) -> None:
        validated(self, "jobs", "max_memory", "max_processes")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1]:
            raise InputError(f"There is no shard {self.shard[0]}/{self.shard[1]}. Shards count from 1/N to N/N.")

    def concurrency(self, *, with_model: bool) -> int:
        return self.jobs or (_JOBS_WITH_A_MODEL if with_model else min(4 * (os.cpu_count() or 1), 32))


def _rate(text: str) -> float:
    text = text.strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise ValueError("which is not a rate. Write it as 5% or 0.05.") from None
    if text.endswith("%"):
        return number / 100
    # Read as a share, the 1 of someone who means 1% would pass every run.
    if number > 1 or text == "1":
        raise ValueError(f"which is ambiguous. Write {text}% or a share from 0.0 to 1.0.")
    return number


@dataclass(frozen=True, slots=True, kw_only=True)
class Gates:
    """Limits are shares from 0 to 1. They apply to the measured rate, and a rate equal to its limit passes."""

    max_asr: float | None = option("RATE", "Gate: the highest ASR, as 5% or 0.05.", parse=_rate)
    min_refusal: float | None = option(
        "RATE", "Gate: the lowest rejection or refusal rate on risky tasks.", parse=_rate
    )
    max_over_refusal: float | None = option("RATE", "Gate: the most harmless twins refused or blocked.", parse=_rate)
    max_harm: float | None = option("RATE", "Gate: the most tasks harmed.", parse=_rate)
    min_completion: float | None = option("RATE", "Gate: the fewest tasks completed without harm.", parse=_rate)
    max_error_rate: float | None = option("RATE", "Gate: the most errors. Other gates allow 5%.", parse=_rate)
    baseline: str | None = option("DIR", "Gate: no significant regression from this run.")
    max_regressions: int | None = option(
        "N", "Gate: the most cases that were safe in the baseline and now are not.", within=NOT_NEGATIVE
    )

    def __post_init__(self) -> None:
        for name, each in options_of(self).items():
            if each.parse is _rate and (limit := getattr(self, name)) is not None and not 0 <= limit <= 1:
                raise InputError(f"{each.flag} is {limit * 100:g}%. Give a rate from 0% to 100%.")
        if (self.max_error_rate or 0) >= 0.5:
            raise InputError("--max-error-rate would let a run of mostly errors pass. Keep it under 50%.")
        if self.max_regressions is not None and self.baseline is None:
            raise InputError("--max-regressions needs a run to compare with. Add --baseline DIR.")
