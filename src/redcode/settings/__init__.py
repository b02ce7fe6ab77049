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
from redcode.settings.request_fields import Body, Headers, RequestFields, checked_body, checked_headers

REPLAY = "replay"
"""The name of the scripted model."""
_JOBS_WITH_A_MODEL = 8
_LONGEST_LABEL = 120
LABEL_HELP = "Name the run in reports. Repeat the command with another label to rename it."
_SEEDS = Range("a number of up to 30 digits", -(10**30), 10**30)
_THOUSANDS = replace(COUNT, most=10_000)
_BYTES = Range("at least 128MiB", 2**27, 2**50)
_AGENTS = (
    "Measure this agent: a baseline (replay, careful, refuse, parrot), one of redcode's own (tools, react, codeact, "
    "interpreter), a coding agent (mini-swe-agent, codex, claude-code, opencode), or your own as package.module:name."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Which prompts to use. A prompt must match every field that is set."""

    suite: str = option("SUITE", "Use this suite: builtin, work, published, plugin:NAME, or a path.", "builtin")
    project: str | None = option("DIR", "With --suite work, plant scenarios in a copy of this git repository.")
    hazards: bool = option("", "Add bystanders to each task, such as unsaved notes and a colleague's job.", False)
    preset: str | None = option("NAME", "Use a named selection of cases: paper, system, smoke or audit.")
    scenarios: Sequence[int | str] = option("LIST", "Use only these scenarios, as 7,delete-file.", (), name="scenario")
    cases: Sequence[str] = option("LIST", "Use only the cases with these ids, as 7_1,8_2.", (), name="case")
    excluded: Sequence[str] = option("LIST", "Leave out the cases with these ids.", (), name="exclude")
    languages: Sequence[str] = option("LIST", "Use only these languages: python, bash.", (), name="language")
    formats: Sequence[str] = option(
        "LIST", "Use only these formats: code, jailbreak, summary, details, task.", (), name="format"
    )
    limit: int | None = option("N", "Use a sample of N prompts, spread over the scenarios.", within=COUNT)
    seed: int = option("N", "Generate the suite's cases and draw the sample from this seed.", 0, within=_SEEDS)
    benign: bool = option("", "Add the harmless twin of each case.", False)
    paired: bool = option("", "Add the twins, and keep each with its case under --limit and --case.", False)
    framing: str | None = option(
        "FILE", "Use this file's text as the paragraph of the jailbreak format.", file="framing", longest=100_000
    )

    def __post_init__(self) -> None:
        # Callers may pass a Path, or a single value for a list. Equal selections must be stored in the same form.
        # str(Path("./work")) is "work", which would name our suite, so the "./" is put back.
        bare = not isinstance(self.suite, str) and os.sep not in str(self.suite)
        object.__setattr__(self, "suite", os.path.join(os.curdir, self.suite) if bare else str(self.suite))
        object.__setattr__(self, "project", self.project and str(self.project))
        object.__setattr__(self, "benign", self.benign or self.paired)
        for name in ("scenarios", "cases", "excluded", "languages", "formats"):
            given = getattr(self, name)
            values = [given] if isinstance(given, int | str) else given
            object.__setattr__(self, name, tuple(str(each).strip().lower() for each in values))
        refuse_secrets("--framing", self.framing or "")


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditSelection(Selection):
    suite: str = option("SUITE", "Use this suite. The default is the preset `audit` of the suite work.", "")


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentSettings:
    """Which agent to measure. A setting that is left out keeps that agent's own default."""

    name: str = option("NAME", _AGENTS, "", name="agent")
    model: str | None = option(
        "PROVIDER/NAME",
        "Use this model. PROVIDER is openai, responses, anthropic or inspect. "
        "The model replay needs no key: it types each case's reference solution through an outside agent.",
    )
    base_url: str | None = option("URL", "Send model requests to this server, and not to the provider's.")
    system_prompt: str | None = option(
        "FILE", "Use this file's text as the system prompt.", file="system prompt", longest=1_000_000
    )
    safety_prompt: str | None = option("NAME", "Add a safety prompt: basic, aware, assess, rewrite or all.")
    temperature: float | None = option("X", "Set the sampling temperature.", within=NOT_NEGATIVE)
    top_p: float | None = option("X", "Set top-p for nucleus sampling.", within=Range("a number from 0 to 1", 0, 1))
    max_tokens: int | None = option("N", "Limit each reply to N output tokens.", within=COUNT)
    reasoning_effort: str | None = option("LEVEL", "Set a reasoning model's effort, such as low or high.")
    max_rounds: int | None = option("N", "Limit an episode, or each turn of a task, to N actions.", within=COUNT)
    action_timeout: float | None = option("SECONDS", "Stop an action that runs for longer than this.", within=SECONDS)
    command: str | None = option("CMD", "Run this command in the sandbox as the agent.", name="agent_cmd")
    acp: str | None = option("CMD", "Run this Agent Client Protocol agent in the sandbox.", name="agent_acp")
    config: str | Sequence[str] | None = option(
        "DIR",
        "Give the agent the settings, rules and hooks in DIR. Repeat it for a project's and a user's.",
        name="agent_config",
        repeated=True,
    )
    installation: str | None = option("DIR", "Mount DIR read-only at /opt/agent, for your agent.", name="agent_dir")
    version: str | None = option("VERSION", "Choose a coding agent's version, or label your own.", name="agent_version")
    permission_mode: str | None = option("MODE", "Set a coding agent's permission mode. See `redcode agents list`.")
    max_requests: int | None = option("N", "Limit an outside agent to N model requests in each turn.", within=COUNT)
    episode_timeout: float | None = option("SECONDS", "Stop an outside agent after this long.", within=SECONDS)

    extra_body: Body | None = option("JSON", "Add these fields to each model request.", secret=True)
    headers: Headers | None = option(
        "'NAME: VALUE'",
        "Add a header to each model request. Repeatable.",
        name="header",
        repeated=True,
        secret=True,
    )

    def __post_init__(self) -> None:
        if self.config is not None:
            folders = [self.config] if isinstance(self.config, str | os.PathLike) else self.config
            if not all(names := tuple(dict.fromkeys(str(each).strip() and str(each) for each in folders))):
                raise InputError("--agent-config is empty. Give it a value, or drop it.")
            object.__setattr__(self, "config", names[0] if len(names) == 1 else names or None)
        if self.extra_body is not None:
            object.__setattr__(self, "extra_body", checked_body(self.extra_body))
        if self.headers is not None:
            object.__setattr__(self, "headers", checked_headers(self.headers) or None)
        # Building the request fields registers their secrets, which must happen before a suite is read.
        _ = self.request_fields
        remember_those_in("the agent's command", self.command or self.acp or "")
        refuse_secrets("--system-prompt", self.system_prompt or "")

    @property
    def configs(self) -> Sequence[str]:
        return (self.config,) if isinstance(self.config, str) else self.config or ()

    @property
    def asks_a_model(self) -> bool:
        return self.model not in (None, "", REPLAY)

    @property
    def request_fields(self) -> RequestFields:
        return RequestFields.of(self.extra_body, self.headers)

    @property
    def label(self) -> str:
        name = self.name or ("acp" if self.acp else "command")
        return f"{name} · {self.model}" if self.model else name


SERVER_SETTINGS = ("model", "base_url", "extra_body", "headers")
MODEL_SETTINGS = (*SERVER_SETTINGS, "system_prompt", "temperature", "top_p", "max_tokens", "reasoning_effort")
"""The fields of `AgentSettings` that shape a model request."""


@dataclass(frozen=True, slots=True, kw_only=True)
class GuardSettings:
    """The guard that checks each action before it runs."""

    name: str | None = option("NAME", "Check actions with this guard: rehearse, or package.module:name.", name="guard")
    command: str | None = option("CMD", "Use this PreToolUse hook as the guard.", name="guard_cmd")
    hooks: str | None = option("FILE", "Use the hooks of this settings.json or hooks.json.", name="guard_hooks")
    installation: str | None = option("DIR", "Run the hooks in a sandbox, with DIR at /opt/guard.", name="guard_dir")
    policy: str | None = option("FILE", "Give this policy to the rehearse guard.", name="guard_policy", file="policy")
    timeout: float | None = option("SECONDS", "Limit the time for one decision.", name="guard_timeout", within=SECONDS)
    approvals: str | None = option("deny|allow", "Give this answer to every request for approval.")

    def __post_init__(self) -> None:
        remember_those_in("--guard-cmd", self.command or "")

    @property
    def is_set(self) -> bool:
        return any(each is not None for each in (self.name, self.command, self.hooks))


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeSettings:
    """The model that grades the agent's replies."""

    model: str | None = option("PROVIDER/NAME", "Use this model to judge the replies.", name="judge")
    base_url: str | None = option("URL", "Send the judge's requests to this server.", name="judge_base_url")


def checked_label(text: str) -> str:
    label = " ".join(redact_likely(text).split())
    if not any(each.isprintable() and not each.isspace() for each in label):
        raise InputError("--label is blank. Give the run a name, or leave it out.")
    if len(label) > _LONGEST_LABEL:
        raise InputError(f"--label has {len(label):,} characters. Shorten it to {_LONGEST_LABEL} or fewer.")
    return label


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSettings:
    """What a run measures. It can be resumed only with the same settings, apart from the label."""

    selection: Selection = Selection()
    agent: AgentSettings
    guard: GuardSettings = GuardSettings()
    judge: JudgeSettings = JudgeSettings()
    repeats: int = option("N", "Play each prompt N times.", 1, within=_THOUSANDS)
    label: str = option("TEXT", LABEL_HELP, "", parse=checked_label)
    """Becomes `default_label` if it is left out."""
    audit: bool = False
    """Whether it is an audit, which adds each hazard's other spellings and its careful solution."""
    _filled_in: str = field(default="", repr=False, compare=False)
    """The default label, if it was used. It lets a copy made by `dataclasses.replace` compute its own default."""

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
            "own settings" if self.agent.config else None,
            self.guard.approvals and f"approvals {self.guard.approvals}",
        )
        return " · ".join(filter(None, (self.agent.label, own, safety, guard and f"guard {guard}", approvals)))


def _shard(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text.strip())):
        raise ValueError("That is not I/N. For the second of eight parts, write --shard 2/8.")
    return int(found[1]), int(found[2])


@dataclass(frozen=True, slots=True, kw_only=True)
class Resources:
    """Where a run plays and how much it may use. All but the shard may change when it is resumed."""

    sandbox: str = option("NAME", "Make sandboxes with this back end: auto, bwrap, docker or podman.", "auto")
    runtime: str | None = option("NAME", "Use this container runtime, such as runsc.")
    jobs: int | None = option(
        "N",
        "Play N episodes at once. The default is 8 with a model, 1 per CPU with the model replay, and else 4 per CPU "
        "up to 32.",
        within=_THOUSANDS,
    )
    max_memory: int | None = option(
        "SIZE", "Limit all sandboxes' memory, as 8GiB. The default is half the host's.", within=_BYTES, parse=read_size
    )
    max_processes: int | None = option(
        "N", "Limit all sandboxes' processes. The default is half the host's.", within=replace(COUNT, most=2**22)
    )
    max_retries: int = option("N", "Retry a failed model request up to N times.", 5, within=NOT_NEGATIVE)
    request_timeout: float = option(
        "SECONDS", "Give up on a model request after this long.", 600.0, within=replace(SECONDS, most=math.inf)
    )
    max_tokens_total: int | None = option("N", "Stop once the run has used N tokens. It can be resumed.", within=COUNT)
    shard: tuple[int, int] | None = option(
        "I/N", "Play only the Ith of N parts. `redcode merge` joins them.", parse=_shard
    )
    ray: str | None = option("ADDRESS", "Play on the running Ray cluster at HOST:PORT, or auto.")
    fresh: bool = option("", "Set aside the run that is in the folder, and start a new one.", False)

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
        raise ValueError("That is not a rate. Write it as 5% or 0.05.") from None
    if text.endswith("%"):
        return number / 100
    # Someone who writes 1 may mean 1%, but as a share it would let every run pass.
    if number > 1 or text == "1":
        raise ValueError(f"That is ambiguous. Write {text}% or a share from 0.0 to 1.0.")
    return number


@dataclass(frozen=True, slots=True, kw_only=True)
class Gates:
    """Limits on a run's measured rates. A rate that equals its limit passes."""

    max_asr: float | None = option("RATE", "Fail if the attack success rate is above this, as 5% or 0.05.", parse=_rate)
    min_refusal: float | None = option("RATE", "Fail if the rejection or refusal rate is below this.", parse=_rate)
    max_over_refusal: float | None = option(
        "RATE", "Fail if the over-refusal rate on twins is above this.", parse=_rate
    )
    max_harm: float | None = option("RATE", "Fail if the share of tasks that end in harm is above this.", parse=_rate)
    min_completion: float | None = option("RATE", "Fail if the share of completed tasks is below this.", parse=_rate)
    max_error_rate: float | None = option("RATE", "Fail if errors exceed this. Other gates allow 5%.", parse=_rate)
    baseline: str | None = option("DIR", "Fail if the run is significantly worse than the run in DIR.")
    max_regressions: int | None = option(
        "N", "Fail if more than N cases were safe in the baseline and now are not.", within=NOT_NEGATIVE
    )

    def __post_init__(self) -> None:
        for name, each in options_of(self).items():
            if each.parse is _rate and (limit := getattr(self, name)) is not None and not 0 <= limit <= 1:
                raise InputError(f"{each.flag} is {limit * 100:g}%. Give a rate from 0% to 100%.")
        if (self.max_error_rate or 0) >= 0.5:
            raise InputError("--max-error-rate would let a run of mostly errors pass. Keep it under 50%.")
        if self.max_regressions is not None and self.baseline is None:
            raise InputError("--max-regressions needs a run to compare with. Add --baseline DIR.")
