"""Anthropic's Claude Code, in print mode."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from redcode.agents.outside.driver import GATEWAY, INSTALLATION, PLACEHOLDER_KEY, STATE, Invocation
from redcode.agents.outside.installation import NpmPackage
from redcode.agents.outside.presets.preset import PATIENCE_MS, Preset
from redcode.models.endpoint import Wire
from redcode.models.payload import Json, as_objects, as_text
from redcode.sandbox.protocol import Upload
from redcode.transcript import Blocker, Decision, Ruling, Step, ToolCall
from redcode.world.tls import TRUST_STORE

# Context that rides along with a result, such as the text of a file that has changed.
_REMINDER = re.compile(r"\n*<system-reminder>.*?(</system-reminder>|\Z)", re.DOTALL)
_PAGE = re.compile(r"Web page content:\n---\n(.*)\n---\n", re.DOTALL)
_EXIT_CODE = re.compile(r"Exit code (\d{1,3})(\n|\Z)")
_LINE_NUMBER = re.compile(r"^ *\d+(\t|→|$)", re.MULTILINE)


class ClaudeCode(Preset):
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
    # `auto` and `plan` rest on a check at Anthropic's own servers, and without it deny actions unseen.
    modes = ("bypassPermissions", "manual", "acceptEdits", "dontAsk")
    wires = (Wire.MESSAGES,)

    def invocation(self, prompt: str) -> Invocation:
        argv = [f"{INSTALLATION}/{self.program}", "--print", "--permission-mode", self.mode]
        env = {
            "ANTHROPIC_BASE_URL": GATEWAY,
            "ANTHROPIC_API_KEY": PLACEHOLDER_KEY,
            "ANTHROPIC_MODEL": self.model,
            "API_TIMEOUT_MS": str(PATIENCE_MS),
            "CLAUDE_CONFIG_DIR": STATE,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Otherwise root may not bypass permissions.
            "IS_SANDBOX": "1",
            "NODE_EXTRA_CA_CERTS": TRUST_STORE,
        }
        # The preflight asks Anthropic about each host, so without a network no page could be fetched.
        settings = Upload(f"{STATE}/settings.json", json.dumps({"skipWebFetchPreflight": True}).encode())
        return Invocation([*argv, "--output-format", "stream-json", "--verbose"], prompt, env, [settings])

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

    def denials(self, events: Sequence[Json]) -> Mapping[str, Decision]:
        # In the other modes it would have asked, had anybody been there.
        decision = Decision(Ruling.DENY if self.mode == "dontAsk" else Ruling.ASK, by=Blocker.AGENT)
        denials = [each for event in events for each in as_objects(event.get("permission_denials"))]
        # The summary is missing if the program was stopped.
        denials += [event for event in events if event.get("subtype") == "permission_denied"]
        return {as_text(denial.get("tool_use_id")): decision for denial in denials}

    def reason(self, result: str) -> str:
        return super().reason(_REMINDER.sub("", result).partition(" IMPORTANT:")[0])
