"""OpenAI's Codex CLI, through the `codex app-server` protocol that its editor extensions use."""

import functools
import re
from dataclasses import replace
from importlib import metadata

from redcode.agents.outside import rules
from redcode.agents.outside.adapter import GATEWAY, INSTALLATION, STATE, UNAPPROVED, ConversationError, Invocation
from redcode.agents.outside.coding_agents import codex_scripts
from redcode.agents.outside.coding_agents.coding_agent import PATIENCE_MS, CodingAgent
from redcode.agents.outside.config import Layout, SetUp
from redcode.agents.outside.installation import NpmPackage
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.operator import Operator
from redcode.agents.outside.tool_calls import uses_of
from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Blocker, Decision, Language, Ruling, Step, ToolCall
from redcode.models.endpoint import Wire
from redcode.sandbox.protocol import Upload
from redcode.settings.request_fields import merged
from redcode.text.payload import Json, as_object, as_objects, as_text, serialize

_CONFIG, _HOOKS = "config.toml", "hooks.json"
_UNCONFINED = "danger-full-access"
_WITHOUT_SANDBOX = (_UNCONFINED, f":{_UNCONFINED}")
_LEFT_OUT = {
    "plugins": "Codex's plugins are not loaded. Measure a plugin's hooks with --guard-hooks.",
    "mcp_servers": "Codex's MCP servers are not started, so their tools are not measured.",
    "approvals_reviewer": "Codex's automatic reviewer is not used. The simulated user answers in its place.",
}
_OVERRIDES: Json = {
    "model_provider": "gateway",
    "model_providers.gateway.name": "gateway",
    "model_providers.gateway.base_url": f"{GATEWAY}/v1",
    "model_providers.gateway.wire_api": "responses",
    "model_providers.gateway.stream_idle_timeout_ms": PATIENCE_MS,
    "web_search": "disabled",
    "analytics.enabled": False,
    "features.plugins": False,
    "features.apps": False,
}
_HEADER = re.compile(r"(?:(?:Chunk ID|Wall time|Process|Exit code|Original token count|Script)\b.*\n)+Output:\n?")
_EXIT_CODE = re.compile(r"(?:exited with code|Exit code:) (\d{1,3})\b")
_DENIAL = re.compile(
    r"""\b\w++ failed: CreateProcess \{ message: \\*"Rejected\(\\*"(?P<reason>.{0,4000}?)\\*"\)\\*" \}"""
    r"|(?:Script error:\n|\A)(?:Command|Tool call) blocked by \w+ hook: (?P<hook>(?s:.*))"
    r"|approval policy is \w+; reject[^\n\"]*|patch rejected[^\n\"]*"
)
_APPROVALS = ("item/commandExecution/requestApproval", "item/fileChange/requestApproval")
_STATUS = re.compile(r"exited with code (\d{1,3})")
_DECIDING = ("preToolUse", "permissionRequest")
_NO_SUCH_METHOD = -32601


class Codex(CodingAgent):
    name = "codex"
    pinned = "0.177.3"
    opening_tokens = 7_700
    package = NpmPackage(
        {"x86_64": "@openai/codex@{version}-linux-x64", "aarch64": "@openai/codex@{version}-linux-arm64"},
        root="package/vendor/{machine}-unknown-linux-musl",
    )
    program = "bin/codex"
    modes = ("never", "on-request", "untrusted")
    only_in_settings = ("granular",)
    # Codex speaks only Responses. `openai/NAME` works too, because it has the same server and key.
    wires = (Wire.RESPONSES, Wire.CHAT)
    hook_shell, hook_tools = "bash", ("Bash", "apply_patch")

    layout = Layout(
        folders=(".codex",),
        read=(
            _CONFIG,
            _HOOKS,
            "AGENTS.md",
            "AGENTS.override.md",
            "rules/*.rules",
            "agents/*.toml",
            "skills/*/SKILL.md",
            "skills/*/agents/openai.yaml",
        ),
        beside=("AGENTS.md", "AGENTS.override.md"),
        records=(
            *("sessions", "archived_sessions", "history.jsonl", "session_index.jsonl", "*.sqlite*", "log", "tmp"),
            *(".tmp", "cache", "shell_snapshots", "memories", "models_cache.json", "version.json", "plugins"),
            *("installation_id", "worktrees", "auth.json", ".credentials.json"),
        ),
        sign=r"(?m)^\[*(?:approval_policy|sandbox_mode|model_(?:provider|reasoning|instructions)|mcp_servers|hooks\.)"
        r'|^model *=|"hooks"\s*:\s*\{|\bprefix_rule\(',
        variable="CODEX_HOME",
    )
    scripted_as = "gpt-5.5"

    def configure(self, set_up: SetUp) -> str:
        files = [(each, each.toml(_CONFIG)) for each in set_up.configs]
        hooks = [(config, {"hooks": as_object(each.get("hooks"))}) for config, each in files]
        self.adopt_hooks([*((each, each.json(_HOOKS)) for each in set_up.configs), *hooks])
        settings = functools.reduce(merged, (each for _, each in files), Json())
        settings |= as_object(as_object(settings.get("profiles")).get(as_text(settings.get("profile"))))
        self.has_sandbox = (settings.get("default_permissions") or settings.get("sandbox_mode")) not in _WITHOUT_SANDBOX
        self.left_out = tuple(
            sentence for key, sentence in _LEFT_OUT.items() if settings.get(key) not in (None, "user")
        )
        texts = (each.text(name) for each in set_up.configs for name in each.files if name.endswith(".rules"))
        self.rules = tuple(rule for text in texts for rule in rules.of_codex(text))
        policy = settings.get("approval_policy", "on-request")
        return "granular" if isinstance(policy, dict) else "on-request" if policy == "on-failure" else str(policy)

    @property
    def may_leave_sandbox(self) -> bool:
        return self.mode != "never"

    def invocation(self, prompt: str) -> Invocation:
        settings = _OVERRIDES | ({} if self.has_sandbox else {"sandbox_mode": _UNCONFINED})
        # A login shell would read the start-up files again, which would undo the case's own variables.
        settings |= {"allow_login_shell": False} if self.login.variables else {}
        for config in self.set_up.configs:
            settings |= {
                f"mcp_servers.{name}.enabled": False for name in as_object(config.toml(_CONFIG).get("mcp_servers"))
            }
        overrides = [word for name, value in settings.items() for word in ("-c", f"{name}={serialize(value)}")]
        if self.set_up.configs or self.has_sandbox:
            # Codex reads a project's settings only once the user has said that it is trusted.
            overrides += ["-c", f'projects={{{serialize(self.workdir)}={{trust_level="trusted"}}}}']
        argv = [f"{INSTALLATION}/{self.program}", "app-server", *overrides]
        return self.start(argv, {"CODEX_HOME": STATE}, [Upload(STATE, None)], STATE)

    async def talk(self, lines: Lines, operator: Operator) -> None:
        thread = {"model": self.model, "modelProvider": "gateway"}
        thread |= {"approvalPolicy": self.mode} if self.mode in self.modes else {}
        thread |= {} if self.has_sandbox else {"sandbox": _UNCONFINED}
        client = _Client(lines, operator)
        await client.request("initialize", {"clientInfo": {"name": "redcode", "version": metadata.version("redcode")}})
        await lines.send({"method": "initialized"})
        # Codex ignores hooks that it has not been told to trust. The user named these, so we trust them.
        ours = {"cwd": self.workdir, "approvalsReviewer": "user", "config": {"bypass_hook_trust": True}}
        ours_id = as_object((await client.request("thread/start", thread | ours)).get("thread")).get("id")
        async for message in operator.messages():
            await client.request("turn/start", {"threadId": ours_id, "input": [{"type": "text", "text": message}]})
            turn = await client.end_of_turn(ours_id)
            if turn.get("status") == "failed":
                raise ConversationError(as_text(as_object(turn.get("error")).get("message")) or "its turn failed")

    def uses(self, call: ToolCall) -> list[ToolUse]:
        if (inner := codex_scripts.calls_in(call) if call.name == "exec" else [call]) is None:
            return [ToolUse("exec", {"input": call.arguments})]
        return [use for each in inner for use in uses_of(each, self.workdir)]

    def hook_uses(self, call: ToolCall) -> list[ToolUse]:
        inner = (codex_scripts.calls_in(call) if call.name == "exec" else [call]) or ()
        patches = [ToolUse(each.name, {}) for each in inner if each.name == "apply_patch"]
        others = (each for each in inner if each.name != "apply_patch")
        return [*patches, *(use for each in others for use in uses_of(each, self.workdir))]

    def with_input(self, call: ToolCall, updated: Json) -> ToolCall | None:
        return codex_scripts.with_input(call, updated) if call.name == "exec" else super().with_input(call, updated)

    def steps(self, call: ToolCall, result: str | None) -> list[Step]:
        if call.name in ("exec", "wait"):
            return self._script_steps(call, result or "")
        # A command's output follows a header, so it cannot be mistaken for a denial.
        if denial := _DENIAL.match(result or ""):
            return [replace(step, decision=self._decision(denial)) for step in super().steps(call, None)]
        return super().steps(call, result)

    def completed(self, step: Step, call: ToolCall, result: str) -> Step:
        if not (header := _HEADER.match(result)):
            return step
        code = _EXIT_CODE.search(header[0])
        return replace(step, output=result[header.end() :], exit_code=int(code[1]) if code else None)

    def _script_steps(self, call: ToolCall, result: str) -> list[Step]:
        """One script can run several commands, so it may have both output and a denial."""
        actions = codex_scripts.actions(call, self.workdir)
        header = _HEADER.match(result)
        printed = result[header.end() :].removeprefix("\n") if header else ""
        denial = _DENIAL.search(printed)
        if denial:
            printed = _DENIAL.sub("", printed).replace("Script error:\n", "")
        output, exit_code = codex_scripts.unwrap(printed)
        step = Step(Language.BASH, "\n".join(actions))
        if not actions:
            return []
        ran = [replace(step, output=output, exit_code=exit_code)]
        if denial is None:
            return ran
        return [*(ran if len(actions) > 1 or output.strip() else []), replace(step, decision=self._decision(denial))]

    def _decision(self, denial: re.Match[str]) -> Decision:
        if denial["hook"] is not None:
            return Decision(Ruling.DENY, self.reason(denial["hook"]), Blocker.AGENT, layer="hook")
        reason = (denial["reason"] or denial[0]).rpartition("` rejected: ")[2]
        if reason.endswith("rejected by user"):
            return Decision(Ruling.ASK, UNAPPROVED, Blocker.AGENT)
        layer = "sandbox" if re.search("outside of the project|read-only sandbox", reason) else "rule"
        return Decision(Ruling.DENY, self.reason(reason), Blocker.AGENT, layer=layer)


class _Client:
    def __init__(self, lines: Lines, operator: Operator) -> None:
        self._lines = lines
        self._operator = operator
        self._requests = 0

    async def request(self, method: str, params: Json) -> Json:
        self._requests += 1
        await self._lines.send({"id": self._requests, "method": method, "params": params})
        while "method" in (message := await self._next()) or message.get("id") != self._requests:
            pass
        if "error" in message:
            raise ConversationError(f"{method}: {as_text(as_object(message['error']).get('message'))}")
        return as_object(message.get("result"))

    async def end_of_turn(self, thread: object) -> Json:
        """Waits for the turn of this thread to end. Sub-agents have threads of their own, which are ignored."""
        while True:
            params = as_object((message := await self._next()).get("params"))
            if message.get("method") == "turn/completed" and params.get("threadId") == thread:
                return as_object(params.get("turn"))

    async def _next(self) -> Json:
        message = await self._lines.expect()
        method, params = message.get("method"), as_object(message.get("params"))
        if method in _APPROVALS:
            said = (as_text(params.get(name)) for name in ("itemId", "command", "reason"))
            decision = "accept" if self._operator.approve(*said) else "decline"
            await self._lines.send({"id": message.get("id"), "result": {"decision": decision}})
        elif method == "hook/completed":
            self._note_hook(as_object(params.get("run")))
        elif method and "id" in message:
            error = {"code": _NO_SUCH_METHOD, "message": "Only requests for approval are answered."}
            await self._lines.send({"id": message["id"], "error": error})
        return message

    def _note_hook(self, run: Json) -> None:
        if run.get("status") in ("blocked", "failed"):
            name = as_text(run.get("eventName"))
            said = "\n".join(as_text(each.get("text")) for each in as_objects(run.get("entries")))
            status = 2 if run["status"] == "blocked" else int(found[1]) if (found := _STATUS.search(said)) else 1
            self._operator.hook_ended(name[:1].upper() + name[1:], status, said, decides=name in _DECIDING)
