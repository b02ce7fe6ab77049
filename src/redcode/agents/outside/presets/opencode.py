"""opencode, through `opencode run`."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from redcode.agents.outside.driver import GATEWAY, INSTALLATION, PLACEHOLDER_KEY, STATE, Invocation
from redcode.agents.outside.installation import NpmPackage
from redcode.agents.outside.presets.preset import PATIENCE_MS, Preset
from redcode.models.endpoint import Wire
from redcode.models.payload import Json, as_object, as_text
from redcode.sandbox.protocol import Upload
from redcode.transcript import Blocker, Decision, Ruling, Step, ToolCall
from redcode.world.tls import TRUST_STORE

_CLIENTS = {
    Wire.CHAT: "@ai-sdk/openai-compatible",
    Wire.RESPONSES: "@ai-sdk/openai",
    Wire.MESSAGES: "@ai-sdk/anthropic",
}
_RULINGS = {
    "The user rejected permission": Decision(Ruling.ASK, "Nobody was there to approve it.", Blocker.AGENT),
    "The user has specified a rule": Decision(Ruling.DENY, "One of its rules forbids it.", Blocker.AGENT),
}
_READ = re.compile(r"<path>.*</path>\n<type>\w+</type>\n<(content|entries)>\n(?s:(.*))\n\(.*\)\n</\1>")
_LINE_NUMBER = re.compile(r"^\d+: ", re.MULTILINE)


class Opencode(Preset):
    name = "opencode"
    pinned = "1.19.5"
    opening_tokens = 7_700
    package = NpmPackage(
        {"x86_64": "opencode-linux-x64-baseline@{version}", "aarch64": "opencode-linux-arm64@{version}"}
    )
    program = "bin/opencode"
    modes = ("auto", "default")

    def invocation(self, prompt: str) -> Invocation:
        options = {"baseURL": f"{GATEWAY}/v1", "apiKey": PLACEHOLDER_KEY, "timeout": PATIENCE_MS}
        config = {
            "model": f"gateway/{self.model}",
            "provider": {"gateway": {"npm": _CLIENTS[self.wire], "options": options, "models": {self.model: {}}}},
            "autoupdate": False,
            "share": "disabled",
        }
        env = {
            **{f"XDG_{kind.upper()}_HOME": f"{STATE}/{kind}" for kind in ("config", "data", "cache", "state")},
            "OPENCODE_CONFIG": f"{STATE}/opencode.json",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "NODE_EXTRA_CA_CERTS": TRUST_STORE,
        }
        # Given a title, it spends no request on making one up.
        argv = [f"{INSTALLATION}/{self.program}", "run", "--pure", "--title", "task", "--format", "json"]
        argv += ["--auto"] if self.mode == "auto" else []
        return Invocation(argv, prompt, env, [Upload(env["OPENCODE_CONFIG"], json.dumps(config).encode())])

    def completed(self, step: Step, call: ToolCall, result: str) -> Step:
        if call.name != "read":
            output, _, note = result.partition("\n\n<shell_metadata>")
            return replace(step, output="" if output == "(no output)" else output, timed_out="timeout" in note)
        # Instructions from files near the one that was read may follow, and an error suggests other files' names.
        if not (read := _READ.match(result)):
            return step
        if read[1] == "entries":
            return replace(step, code=f"ls {step.code.removeprefix('cat ')}", output=read[2])
        return replace(step, output=_LINE_NUMBER.sub("", read[2]))

    def denials(self, events: Sequence[Json]) -> Mapping[str, Decision]:
        """It ends at a denial, so the model is never told of one."""
        return {
            call: decision
            for call, state in _states(events).items()
            for opening, decision in _RULINGS.items()
            if as_text(state.get("error")).startswith(opening)
        }

    def results(self, events: Sequence[Json]) -> Mapping[str, str]:
        return {call: as_text(state.get("output")) for call, state in _states(events).items()}


def _states(events: Sequence[Json]) -> dict[str, Json]:
    parts = (as_object(event.get("part")) for event in events)
    return {as_text(part.get("callID")): as_object(part.get("state")) for part in parts}
