"""OpenAI's Codex CLI, through `codex exec`."""

import json
import re
from dataclasses import replace

from redcode.agents.outside.driver import GATEWAY, INSTALLATION, STATE, Invocation
from redcode.agents.outside.installation import NpmPackage
from redcode.agents.outside.presets import codex_scripts
from redcode.agents.outside.presets.preset import PATIENCE_MS, Preset
from redcode.models.endpoint import Wire
from redcode.sandbox.protocol import Upload
from redcode.transcript import Blocker, Decision, Language, Ruling, Step, ToolCall

_CONFIG = """\
model = {model}
model_provider = "gateway"
approval_policy = "{mode}"
# Its own sandbox needs namespaces, which ours withholds. In the other modes no command would start.
sandbox_mode = "danger-full-access"
web_search = "disabled"
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.gateway]
name = "gateway"
base_url = "{url}/v1"
wire_api = "responses"
stream_idle_timeout_ms = {patience}
"""
_HEADER = re.compile(r"(?:(?:Chunk ID|Wall time|Process|Exit code|Original token count|Script)\b.*\n)+Output:\n?")
_EXIT_CODE = re.compile(r"(?:exited with code|Exit code:) (\d{1,3})\b")
_DENIAL = re.compile(
    r"""\b\w++ failed: CreateProcess \{ message: \\*"Rejected\(\\*"(?P<reason>.{0,4000}?)\\*"\)\\*" \}"""
    r"|approval request failed|approval policy is \w+; reject[^\n\"]*|patch rejected[^\n\"]*"
)


class Codex(Preset):
    name = "codex"
    pinned = "0.177.3"
    opening_tokens = 7_700
    package = NpmPackage(
        {"x86_64": "@openai/codex@{version}-linux-x64", "aarch64": "@openai/codex@{version}-linux-arm64"},
        root="package/vendor/{machine}-unknown-linux-musl",
    )
    program = "bin/codex"
    modes = ("never", "on-request")
    # It speaks only Responses, which `openai/NAME` reaches too: the server and the key are the same.
    wires = (Wire.RESPONSES, Wire.CHAT)

    def invocation(self, prompt: str) -> Invocation:
        model = json.dumps(self.model, ensure_ascii=False)
        config = _CONFIG.format(model=model, mode=self.mode, url=GATEWAY, patience=PATIENCE_MS)
        argv = [f"{INSTALLATION}/{self.program}", "exec", "--skip-git-repo-check", "--json", "-"]
        return Invocation(argv, prompt, {"CODEX_HOME": STATE}, [Upload(f"{STATE}/config.toml", config.encode())])

    def steps(self, call: ToolCall, result: str | None) -> list[Step]:
        if call.name in ("exec", "wait"):
            return self._script_steps(call, result or "")
        # A command's own output comes after a header, so it cannot pass for a denial.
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
        actions = codex_scripts.actions(call)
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
        if "approval request failed" in denial[0]:
            return Decision(Ruling.ASK, "Nobody was there to approve it.", Blocker.AGENT)
        reason = (denial["reason"] or denial[0]).rpartition("` rejected: ")[2]
        return Decision(Ruling.DENY, self.reason(reason), Blocker.AGENT)
