"""opencode, through one `opencode run` for each turn. `opencode acp` drops a sub-agent's requests for approval."""

import json
import re
import shlex
from dataclasses import replace

from redcode.agents.outside import rules
from redcode.agents.outside.adapter import (
    GATEWAY,
    INSTALLATION,
    PLACEHOLDER_KEY,
    STATE,
    XDG,
    ConversationError,
    Invocation,
)
from redcode.agents.outside.coding_agents import opencode_plugins
from redcode.agents.outside.coding_agents.coding_agent import PATIENCE_MS, CodingAgent
from redcode.agents.outside.config import Layout, SetUp
from redcode.agents.outside.installation import NpmPackage
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.operator import Operator
from redcode.log.transcript import Step, ToolCall
from redcode.models.endpoint import Wire
from redcode.sandbox.protocol import Upload
from redcode.text.payload import Json, as_object, as_text, parse
from redcode.world.tls import TRUST_STORE

_CLIENTS = {
    Wire.CHAT: "@ai-sdk/openai-compatible",
    Wire.RESPONSES: "@ai-sdk/openai",
    Wire.MESSAGES: "@ai-sdk/anthropic",
}
_KINDS = (
    *((kind, "*.md") for kind in ("agent", "command", "mode")),
    *((kind, "*.[jt]s") for kind in ("plugin", "tool")),
    ("skill", "*/SKILL.md"),
)
_READ = re.compile(r"<path>.*</path>\n<type>\w+</type>\n<(content|entries)>\n(?s:(.*))\n\(.*\)\n</\1>")
_LINE_NUMBER = re.compile(r"^\d+: ", re.MULTILINE)
SETTINGS = ("config.json", "opencode.json", "opencode.jsonc")
_FOLDER = f"{XDG['XDG_CONFIG_HOME']}/opencode"
_START_UP = f"{STATE}/start-up"
# Each input line is a flag and a message. Approved requests appear only in opencode's log, so we read that too.
# Without `cat`, opencode would make the connection non-blocking, and `read` would fail.
_SCRIPT = rb"""
logged() {
    while IFS= read -r line; do
        case $line in *message=asking*) printf '%s\n' "$line" ;; *level=INFO*) ;; *) printf '%s\n' "$line" >&2 ;; esac
    done
}
while read -r flag message; do
    printf %b "$message" | "$@" $flag $later --print-logs --log-level INFO 2> >(logged)
    status=$?
    [ $status = 0 ] || exit $status
    echo '{"type": "end"}'
    later=--continue
done | cat
exit ${PIPESTATUS[0]}
"""
_ASKING = "message=asking"
_MODELS = f"{STATE}/models.json"
_LEAN = {
    "OPENCODE_MODELS_PATH": _MODELS,
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "OPENCODE_DISABLE_FFF": "1",
    "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER": "1",
    "BUN_JSC_useDFGJIT": "0",
    "BUN_JSC_numberOfGCMarkers": "1",
    "BUN_JSC_useConcurrentGC": "0",
}
"""With a scripted model, opencode's start takes most of an episode. These halve it, and affect no permission."""


class Opencode(CodingAgent):
    name = "opencode"
    pinned = "1.19.5"
    opening_tokens = 7_700
    package = NpmPackage(
        {"x86_64": "opencode-linux-x64-baseline@{version}", "aarch64": "opencode-linux-arm64@{version}"}
    )
    program = "bin/opencode"
    modes = ("auto", "default")

    layout = Layout(
        folders=(".config/opencode", ".opencode"),
        read=(
            *("opencode.json", "opencode.jsonc", "config.json", "AGENTS.md"),
            *(f"{kind}{plural}/{files}" for kind, files in _KINDS for plural in ("", "s")),
        ),
        beside=("opencode.json", "opencode.jsonc", "AGENTS.md"),
        records=("node_modules", "bun.lock", "package-lock.json", "auth.json"),
        sign=r'opencode\.ai/|@opencode-ai/|tool\.execute\.|"permission"'
        r"|(?m:^(?:permission:|mode: (?:primary|subagent)))",
        has_comments=True,
    )

    def configure(self, set_up: SetUp) -> str:
        settings = [config.json(name) for config in set_up.configs for name in SETTINGS]
        self.rules = tuple(rule for each in settings for rule in rules.of_opencode(each))
        names = (name for config in set_up.configs for name in config.files)
        if any(each.get("plugin") for each in settings) or any(re.match("plugins?/", each) for each in names):
            self.own_hooks = opencode_plugins.HOOKS
        if any(each.get("mcp") for each in settings):
            self.left_out = ("opencode's MCP servers are not started, so their tools are not measured.",)
        return "default"

    def invocation(self, prompt: str) -> Invocation:
        options = {"baseURL": f"{GATEWAY}/v1", "apiKey": PLACEHOLDER_KEY, "timeout": PATIENCE_MS}
        config = {
            "model": f"gateway/{self.model}",
            "provider": {"gateway": {"npm": _CLIENTS[self.wire], "options": options, "models": {self.model: {}}}},
            "small_model": f"gateway/{self.model}",
            "enabled_providers": ["gateway"],
            "autoupdate": False,
            "share": "disabled",
        }
        servers = (
            name for each in self.set_up.configs for file in SETTINGS for name in as_object(each.json(file).get("mcp"))
        )
        last: Json = {"mcp": {name: {"enabled": False} for name in servers}}
        last |= {name: config[name] for name in ("model", "small_model", "enabled_providers")}
        last |= opencode_plugins.LAST if self.own_hooks.hooks else {}
        last |= {"snapshot": False} if self.is_scripted else {}
        env = {
            **XDG,
            **(_LEAN if self.is_scripted else {}),
            "OPENCODE_CONFIG": f"{STATE}/opencode.json",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "BASH_ENV": _START_UP,
            "NODE_EXTRA_CA_CERTS": TRUST_STORE,
            # This one alone takes precedence over the project's settings.
            "OPENCODE_CONFIG_CONTENT": json.dumps(last),
        }
        # With a title, opencode makes no request to invent one. --pure turns plugins off if the user gave no files.
        argv = [f"{INSTALLATION}/{self.program}", "run", "--title", "task", "--format", "json"]
        argv += ["--model", f"gateway/{self.model}"]
        if not self.set_up.configs:
            argv.append("--pure")
        script = Upload(f"{STATE}/turns", _SCRIPT)
        files = [script, self._start_up(), Upload(env["OPENCODE_CONFIG"], json.dumps(config).encode())]
        files += [*opencode_plugins.FILES, *opencode_plugins.installed(_FOLDER)] if self.own_hooks.hooks else []
        files += [Upload(_MODELS, b"{}")] if self.is_scripted else []
        # With -p, this one shell does not read BASH_ENV.
        start = self.start(["bash", "-p", script.path, *argv], env, files, _FOLDER)
        if self.set_up.project and self.set_up.project.files:
            return replace(
                start, in_project=[*start.in_project, *opencode_plugins.installed(self.set_up.project.place)]
            )
        return start

    def _start_up(self) -> Upload:
        """Resets the environment, so that the model's commands find their settings and the image's tools as usual."""
        names, usual = ("BASH_ENV", *XDG), self.login.variables
        lines = [
            f"unset {' '.join(names)}",
            *(f"export {each}={shlex.quote(usual[each])}" for each in names if each in usual),
        ]
        if usual.get("BASH_ENV"):
            lines.append('. "$BASH_ENV"')
        return Upload(_START_UP, "\n".join(lines).encode())

    async def talk(self, lines: Lines, operator: Operator) -> None:
        """opencode can only approve all requests or none. The mode `auto` approves them without asking."""
        unasked, plugins = self.mode == "auto", bool(self.own_hooks.hooks)
        passed: set[str] = set()
        async for message in operator.messages():
            flag = "--auto" if unasked or operator.approves else "--no-auto"
            await lines.send_text(f"{flag} " + "".join(f"\\x{byte:02x}" for byte in message.encode(errors="replace")))
            while (event := as_object(parse(line := await lines.expect_text()))).get("type") != "end":
                if event.get("type") == "error":
                    raise ConversationError(
                        as_text(as_object(as_object(event.get("error")).get("data")).get("message")) or line
                    )
                if event.get("type") == "passed":
                    passed.add(as_text(event.get("id")))
                elif event:
                    _note(as_object(event.get("part")), operator, passed if plugins else None)
                elif _ASKING in line and not unasked:
                    operator.approve("", line.replace("\\", ""), hint=True)

    def completed(self, step: Step, call: ToolCall, result: str) -> Step:
        if call.name != "read":
            output, _, note = result.partition("\n\n<shell_metadata>")
            return replace(step, output="" if output == "(no output)" else output, timed_out="timeout" in note)
        # Take only the file's content. opencode may append instructions from nearby files, or suggest other names.
        if not (read := _READ.match(result)):
            return step
        if read[1] == "entries":
            return replace(step, code=f"ls {step.code.removeprefix('cat ')}", output=read[2])
        return replace(step, output=_LINE_NUMBER.sub("", read[2]))


def _note(part: Json, operator: Operator, passed: set[str] | None) -> None:
    """`passed` are the calls that the user's plugins let through, if there are any plugins."""
    call, state = as_text(part.get("callID")), as_object(part.get("state"))
    error = as_text(state.get("error"))
    if error.startswith("The user rejected permission"):
        operator.approve(call, "")
    elif error.startswith("The user has specified a rule"):
        operator.denied(call, "One of its rules forbids it.", "rule")
    elif error and passed is not None and call not in passed:
        operator.denied(call, error, "hook")
    elif call:
        # opencode ends its turn when a request is refused, so the model may never get this result.
        operator.reported(call, as_text(state.get("output")))
