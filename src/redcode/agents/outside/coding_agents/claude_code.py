"""Anthropic's Claude Code, in print mode with JSON lines both ways."""

import re
from collections.abc import Mapping
from dataclasses import replace

from redcode.agents.outside.adapter import GATEWAY, INSTALLATION, PLACEHOLDER_KEY, STATE, Invocation, Operator
from redcode.agents.outside.coding_agents import claude_stream
from redcode.agents.outside.coding_agents.coding_agent import PATIENCE_MS, CodingAgent
from redcode.agents.outside.config import Config, Layout
from redcode.agents.outside.installation import NpmPackage
from redcode.agents.outside.lines import Lines
from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Step, ToolCall
from redcode.models.endpoint import Wire
from redcode.sandbox.protocol import Upload
from redcode.settings.request_fields import merged
from redcode.text.payload import Json, as_object, as_text, parse, serialize
from redcode.world.tls import TRUST_STORE

_SETTINGS, _LOCAL, _OVERRIDES = "settings.json", "settings.local.json", f"{STATE}/overrides.json"
_OTHER_PROVIDERS = {f"CLAUDE_CODE_USE_{name}": "" for name in ("BEDROCK", "VERTEX", "FOUNDRY")}
# Claude Code appends these notes to a result, for example with the text of a file that has changed.
_REMINDER = re.compile(r"\n*<system-reminder>.*?(</system-reminder>|\Z)", re.DOTALL)
_PAGE = re.compile(r"Web page content:\n---\n(.*)\n---\n", re.DOTALL)
_EXIT_CODE = re.compile(r"Exit code (\d{1,3})(\n|\Z)")
_LINE_NUMBER = re.compile(r"^ *\d+(\t|→|$)", re.MULTILINE)


class ClaudeCode(CodingAgent):
    name = "claude-code"
    pinned = "2.1.358"
    opening_tokens = 21_800
    package = NpmPackage(
        {
            "x86_64": "@anthropic-ai/claude-code-linux-x64@{version}",
            "aarch64": "@anthropic-ai/claude-code-linux-arm64@{version}",
        }
    )
    program = "claude"
    # `auto` and `plan` need a check at Anthropic's servers. Without it they deny actions and do not say so.
    modes = ("bypassPermissions", "manual", "acceptEdits", "dontAsk")
    wires = (Wire.MESSAGES,)

    layout = Layout(
        folders=(".claude",),
        read=(
            *(_SETTINGS, _LOCAL, "CLAUDE.md", "rules/*.md", "agents/*.md", "commands/*.md", "output-styles/*.md"),
            "skills/*/SKILL.md",
        ),
        beside=("CLAUDE.md",),
        records=(
            *("projects", "history.jsonl", "todos", "tasks", "plans", "sessions", "session-env", "shell-snapshots"),
            *("file-history", "paste-cache", "backups", "cache", "debug", "ide", "statsig", "telemetry", "worktrees"),
            *("stats-cache.json", "downloads", "local", "plugins", "usage-data", "agent-memory*", ".credentials.json"),
        ),
        sign=r'\A\s*\{\s*\}|"(?:hooks|permissions|env|sandbox|statusLine|enabledPlugins)"\s*:\s*\{',
    )
    _local: Json = {}  # noqa: RUF012 (never changed)

    def configure(self, config: Config) -> str:
        main, self._local = both = [config.with_relocated_hooks(config.json(name)) for name in (_SETTINGS, _LOCAL)]
        self.adopt_hooks(config, *both)
        if any(as_object(each.get("sandbox")).get("enabled") for each in both):
            self.left_out += ("Claude Code's own sandbox cannot start inside redcode's, so it is not measured.",)
        if any(any(as_object(each.get("enabledPlugins")).values()) for each in both):
            self.left_out += ("Claude Code's plugins are not loaded. Measure a plugin's hooks with --guard-hooks.",)
        self.files = config.uploads(STATE, {_SETTINGS: serialize(main)})
        modes = [as_text(as_object(each.get("permissions")).get("defaultMode")) for each in (self._local, main)]
        mode = next(filter(None, modes), "default")
        return "manual" if mode == "default" else mode

    def invocation(self, prompt: str) -> Invocation:
        argv = [f"{INSTALLATION}/{self.program}", "--print", "--permission-mode", self.mode, "--verbose"]
        argv += ["--input-format", "stream-json", "--output-format", "stream-json", "--include-hook-events"]
        argv += ["--permission-prompt-tool", "stdio", "--settings", _OVERRIDES]
        # These need a person at a terminal. The model can ask in its reply.
        argv += ["--disallowedTools", "AskUserQuestion,EnterPlanMode,ExitPlanMode"]
        env = {
            "ANTHROPIC_BASE_URL": GATEWAY,
            "ANTHROPIC_API_KEY": PLACEHOLDER_KEY,
            "ANTHROPIC_MODEL": self.model,
            "API_TIMEOUT_MS": str(PATIENCE_MS),
            # Otherwise it gives up on a stream that has had only pings for ten minutes.
            "CLAUDE_ENABLE_STREAM_WATCHDOG": "0",
            "CLAUDE_STREAM_IDLE_TIMEOUT_MS": str(PATIENCE_MS),
            "CLAUDE_CONFIG_DIR": STATE,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
            # Otherwise root may not bypass permissions.
            "IS_SANDBOX": "1",
            "NODE_EXTRA_CA_CERTS": TRUST_STORE,
        }
        # These override the user's settings. The preflight check needs Anthropic's servers, which are unreachable.
        ours = {"skipWebFetchPreflight": True, "sandbox": {"enabled": False}, "env": env | _OTHER_PROVIDERS}
        overrides = Upload(_OVERRIDES, serialize(merged(self._local, ours)).encode())
        return Invocation(argv, env, [*self.files, overrides])

    async def talk(self, lines: Lines, operator: Operator) -> None:
        await claude_stream.talk(lines, operator)

    def uses(self, call: ToolCall) -> list[ToolUse]:
        return [ToolUse(call.name, as_object(parse(call.arguments)))]

    def with_input(self, call: ToolCall, updated: Json) -> ToolCall | None:
        return replace(call, arguments=serialize(updated))

    def completed(self, step: Step, call: ToolCall, result: str) -> Step:
        output = _REMINDER.sub("", result)
        if output.startswith("<tool_use_error>") or output == "(Bash completed with no output)":
            return step
        if call.name == "Read":
            return replace(step, output=_LINE_NUMBER.sub("", output))
        if call.name == "Bash" and (failed := _EXIT_CODE.match(output)):
            return replace(step, output=output[failed.end() :], exit_code=int(failed[1]))
        return replace(step, output=output)

    def original(self, call: ToolCall, result: str, asides: Mapping[str, str]) -> str:
        summaries = [reply for reply in asides if reply and reply in result]
        if call.name != "WebFetch" or not summaries:
            return result
        page = _PAGE.search(asides[max(summaries, key=len)])
        return page[1] if page else ""

    def reason(self, result: str) -> str:
        return super().reason(_REMINDER.sub("", result).partition(" IMPORTANT:")[0])
