"""The adapters for any program given with --agent-cmd or --agent-acp."""

import re
import shlex

from redcode.agents.outside.adapter import GATEWAY, PLACEHOLDER_KEY, XDG, Adapter, Invocation
from redcode.agents.outside.config import SetUp
from redcode.agents.outside.lines import Lines
from redcode.agents.outside.operator import Operator
from redcode.errors import InputError
from redcode.models.endpoint import Endpoint, Wire
from redcode.notices import log
from redcode.sandbox.protocol import Upload
from redcode.sandbox.toolbox import NODE, Toolbox
from redcode.secrets.redaction import HIDDEN, redact_likely, remember_those_in

_PROMPT = "{prompt}"
_AS_SCRIPT = re.compile(r"\b(ba|da)?sh( -\w+)* -\w*c '\{prompt\}'")


class Command(Adapter):
    acts_in_prose = True
    converses = False
    flag = "--agent-cmd"

    def __init__(self, command: str, endpoint: Endpoint | None, set_up: SetUp | None = None) -> None:
        remember_those_in(self.flag, command)
        try:
            self._argv = shlex.split(safe := redact_likely(command))
        except ValueError as error:
            raise InputError(f"{self.flag} cannot be split into words: {error}. Check its quotes.") from error
        if safe != command:
            log.warning("The model can read %s, so the program gets %s in place of a secret in it.", self.flag, HIDDEN)
        if not self._argv or self._argv[0] == _PROMPT or "\0" in command:
            raise InputError(f"{self.flag} names no program. Give one, such as 'python3 /opt/agent/main.py'.")
        if self.converses and _PROMPT in command:
            raise InputError(f"With {self.flag}, the prompt comes through the protocol. Drop {_PROMPT}.")
        embedded = any(_PROMPT in word and word != _PROMPT for word in self._argv)
        if embedded or _AS_SCRIPT.search(shlex.join(self._argv)):
            raise InputError(
                f"In --agent-cmd, {_PROMPT} is where a shell could run it. "
                "Make it a plain argument of its own, or read the prompt from standard input."
            )
        self._env = (_environment(endpoint) if endpoint else {}) | (XDG if set_up or self.converses else {})
        self._set_up = set_up or SetUp()
        self.toolbox = Toolbox((NODE,) if self.converses and "node" in self._argv else ())

    @property
    def _files(self) -> list[Upload]:
        return self._set_up.at(self.login.workspace).of_user(XDG["XDG_CONFIG_HOME"])

    def invocation(self, prompt: str) -> Invocation:
        argv = [prompt if word == _PROMPT else word for word in self._argv]
        return Invocation(argv, self._env, self._files, "" if _PROMPT in self._argv else prompt)


class AcpCommand(Command):
    converses = True
    flag = "--agent-acp"

    def invocation(self, prompt: str) -> Invocation:
        return Invocation(self._argv, self._env, self._files, toolbox=self.toolbox)

    async def talk(self, lines: Lines, operator: Operator) -> None:
        # The SDK takes long to import.
        from redcode.agents.outside import acp

        await acp.talk(lines, operator)


def _environment(endpoint: Endpoint) -> dict[str, str]:
    urls = {"ANTHROPIC": GATEWAY, "OPENAI": f"{GATEWAY}/v1"}
    # The scripted model, which has no server, speaks every protocol.
    vendors = ["ANTHROPIC" if endpoint.wire is Wire.MESSAGES else "OPENAI"] if endpoint.base_url else list(urls)
    values = {
        "BASE_URL": urls,
        "API_KEY": dict.fromkeys(urls, PLACEHOLDER_KEY),
        "MODEL": dict.fromkeys(urls, endpoint.model),
    }
    return {f"{vendor}_{name}": each[vendor] for vendor in vendors for name, each in values.items()}
