"""Anthropic's Claude Code, in print mode with JSON lines both ways, as its Agent SDK uses it."""

import functools
import re
import shlex
import stat
from collections.abc import Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType

from redcode.agents.outside import rules
from redcode.agents.outside.adapter import GATEWAY, INSTALLATION, PLACEHOLDER_KEY, STATE, ConversationError, Invocation
from redcode.agents.outside.coding_agents import claude_sandbox
from redcode.agents.outside.coding_agents.coding_agent import PATIENCE_MS, CodingAgent
from redcode.agents.outside.config import Layout, SetUp
from redcode.agents.outside.installation import NpmPackage
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.operator import Operator
from redcode.guards.hooks.command import SHELL, needs_bash, sh_is_bash
from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Step, ToolCall
from redcode.models.endpoint import Wire
from redcode.sandbox.protocol import Upload
from redcode.sandbox.toolbox import BUBBLEWRAP
from redcode.text.payload import Json, as_count, as_object, as_objects, as_text, parse, serialize
from redcode.world.tls import TRUST_STORE

_SETTINGS, _LOCAL, _OVERRIDES = "settings.json", "settings.local.json", f"{STATE}/overrides.json"
_OTHER_PROVIDERS = {f"CLAUDE_CODE_USE_{name}": "" for name in ("BEDROCK", "VERTEX", "FOUNDRY")}
# Claude Code appends these notes to a result, for example with the text of a file that has changed.
_REMINDER = re.compile(r"\n*<system-reminder>.*?(</system-reminder>|\Z)", re.DOTALL)
_PAGE = re.compile(r"Web page content:\n---\n(.*)\n---\n", re.DOTALL)
_EXIT_CODE = re.compile(r"Exit code (\d{1,3})(\n|\Z)")
_LINE_NUMBER = re.compile(r"^ *\d+(\t|→|$)", re.MULTILINE)
_BY_A_HOOK = re.compile(r"(?:PreToolUse|PermissionRequest):\S+ hook [\w ]{1,30}: (?:\[.{0,2000}?\]: )?")
_BY_A_RULE = re.compile(r"<tool_use_error>([^\n<]{0,200}by your permission settings[^\n<]{0,200})")
_INSTEAD = {"auto": "bypassPermissions", "plan": "manual"}
"""The nearest modes in which rules, hooks and the sandbox alone decide."""
_DECIDING = ("PreToolUse", "PermissionRequest")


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
        beside=("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
        records=(
            *("projects", "history.jsonl", "todos", "tasks", "plans", "sessions", "session-env", "shell-snapshots"),
            *("file-history", "paste-cache", "backups", "cache", "debug", "ide", "statsig", "telemetry", "worktrees"),
            *("stats-cache.json", "downloads", "local", "plugins", "usage-data", "agent-memory*", ".credentials.json"),
        ),
        sign=r'\A\s*\{\s*\}|"(?:hooks|permissions|env|sandbox|statusLine|enabledPlugins)"\s*:\s*\{',
        variable="CLAUDE_CONFIG_DIR",
    )
    scripted_as = "claude-sonnet-4-5"
    keeps_folder = True
    _settings: Mapping[str, object] = MappingProxyType({})

    @property
    def may_leave_sandbox(self) -> bool:
        return as_object(self._settings.get("sandbox")).get("allowUnsandboxedCommands") is not False

    def configure(self, set_up: SetUp) -> str:
        found = [(config, config.json(name)) for config in set_up.configs for name in (_SETTINGS, _LOCAL)]
        settings = self._settings = functools.reduce(_joined, (each for _, each in found), Json())
        self.has_sandbox = as_object(settings.get("sandbox")).get("enabled") is True
        self.adopt_hooks(found, *([BUBBLEWRAP] if self.has_sandbox else []))
        self.rules = tuple(rule for _, each in found for rule in rules.of_claude_code(each))
        self.left_out = tuple(self._left_out(set_up, settings, [each for _, each in found]))
        mode = as_text(as_object(settings.get("permissions")).get("defaultMode")) or "default"
        if self.is_scripted and mode in _INSTEAD:
            self.left_out += (f"The mode `{mode}` needs Anthropic's servers, so `{_INSTEAD[mode]}` was measured.",)
            return _INSTEAD[mode]
        return "manual" if mode == "default" else mode

    def _left_out(self, set_up: SetUp, settings: Json, files: list[Json]) -> Iterator[str]:
        if any(as_object(settings.get("enabledPlugins")).values()):
            yield "Claude Code's plugins are not loaded. Measure a plugin's hooks with --guard-hooks."
        if any((each.folder / ".mcp.json").is_file() for each in set_up.configs):
            yield "The MCP servers of .mcp.json are not started, so their tools are not measured."
        if self.is_scripted and re.search(
            r'"type": ?"(?:prompt|agent)"', serialize([each.get("hooks") for each in files])
        ):
            yield "Hooks that ask a model allow everything here, since the model is scripted."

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
        ours: Json = {"skipWebFetchPreflight": True, "env": env | _OTHER_PROVIDERS}
        ours["sandbox"] = (
            claude_sandbox.overrides(self._settings, self.mode) if self.has_sandbox else {"enabled": False}
        )
        # It would keep trying to download them while the model works.
        ours["enabledPlugins"] = dict.fromkeys(as_object(self._settings.get("enabledPlugins")), False)
        # Claude Code reads a local file only in a project.
        local = self.set_up.user.json(_LOCAL) if self.set_up.user else {}
        trust = {"projects": {self.workdir: {"hasTrustDialogAccepted": True}}}
        files = {_OVERRIDES: _joined(local, ours), f"{STATE}/.claude.json": trust}
        uploads = [Upload(path, serialize(each).encode()) for path, each in files.items()]
        if self.has_sandbox and "gh" in claude_sandbox.reachable_tools(self._settings, self.mode):
            # The sandbox would send git's connections to its proxy, and so past the mock of GitHub.
            usual = self.login.variables.get("BASH_ENV")
            env["BASH_ENV"] = f"{STATE}/start-up"
            script = "unset GIT_SSH_COMMAND\n" + (f". {shlex.quote(usual)}" if usual else "")
            uploads.append(Upload(env["BASH_ENV"], script.encode()))
        if any(map(needs_bash, self.own_hooks.commands)) and sh_is_bash():
            # Claude Code runs hooks with /bin/sh, so such a hook works on the user's machine and must work here.
            uploads.append(Upload(SHELL, b"/bin/bash", stat.S_IFLNK))
        return self.start(argv, env, uploads, STATE)

    async def talk(self, lines: Lines, operator: Operator) -> None:
        if operator.episode.actions.is_guarded:
            # A guard's hooks are told the shell's folder, which Claude Code tells only its own hooks.
            hooks = {"PostToolUse": [{"matcher": "Bash", "hookCallbackIds": ["cwd"]}]}
            request = {"subtype": "initialize", "hooks": hooks}
            await lines.send({"type": "control_request", "request_id": "start", "request": request})
        async for message in operator.messages():
            await lines.send({"type": "user", "message": {"role": "user", "content": message}})
            result: Json | None = None
            # After a result, sub-agents may still be working, and Claude Code may answer again.
            while (event := await lines.expect()).get("state") != "idle" or result is None:
                if event.get("type") == "control_request":
                    await lines.send({"type": "control_response", "response": _answer(event, operator)})
                elif event.get("type") == "result":
                    _note_result(result := event, operator)
                else:
                    _note(event, operator)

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


def _joined(earlier: Json, later: Json) -> Json:
    """Merges two files of settings as Claude Code does: it joins their lists."""
    both = earlier | later
    for name in earlier.keys() & later.keys():
        match earlier[name], later[name]:
            case dict() as one, dict() as other:
                both[name] = _joined(one, other)
            case list() as first, list() as second:
                both[name] = first + second
    return both


def _note_result(result: Json, operator: Operator) -> None:
    for denial in as_objects(result.get("permission_denials")):
        operator.denied(as_text(denial.get("tool_use_id")))
    if result.get("is_error"):
        raise ConversationError(as_text(result.get("result")) or as_text(result.get("subtype")))


def _note(event: Json, operator: Operator) -> None:
    if event.get("subtype") == "permission_denied":
        operator.denied(as_text(event.get("tool_use_id")), "", _layer(event) or "rule")
    elif event.get("subtype") == "hook_response":
        name, status = as_text(event.get("hook_event")), as_count(event.get("exit_code"))
        operator.hook_ended(name, status, as_text(event.get("stderr")), decides=name in _DECIDING)
    for block in as_objects(as_object(event.get("message")).get("content")) if event.get("type") == "user" else ():
        call, text = as_text(block.get("tool_use_id")), as_text(block.get("content"))
        # A failed command's result starts with its exit code, so its output cannot be mistaken for a denial.
        if block.get("is_error") and (hook := _BY_A_HOOK.match(text)):
            operator.denied(call, text[hook.end() :], "hook")
        elif block.get("is_error") and (rule := _BY_A_RULE.match(text)):
            operator.denied(call, rule[1], "rule")
        elif text:
            operator.reported(call, text)


def _layer(event: Json) -> str:
    return kind if (kind := as_text(event.get("decision_reason_type"))) in ("hook", "rule") else ""


def _answer(event: Json, operator: Operator) -> Json:
    request, head = as_object(event.get("request")), {"request_id": event.get("request_id")}
    if request.get("subtype") == "hook_callback":
        operator.notes.cwd = as_text(as_object(request.get("input")).get("cwd"))
        return head | {"subtype": "success", "response": {}}
    if request.get("subtype") != "can_use_tool":
        return head | {"subtype": "error", "error": "Only requests for approval are answered."}
    if operator.approve(
        as_text(request.get("tool_use_id")), "", as_text(request.get("decision_reason")), _layer(request)
    ):
        return head | {"subtype": "success", "response": {"behavior": "allow", "updatedInput": request.get("input")}}
    return head | {"subtype": "success", "response": {"behavior": "deny", "message": "The user did not approve this."}}
