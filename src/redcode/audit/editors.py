"""Writes our changes into a copy of each agent's settings. No rule of the user's is removed or overridden."""

import functools
import json
import re
import shlex
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import tomlkit

from redcode.agents.outside import rules
from redcode.agents.outside.coding_agents import CodingAgent
from redcode.agents.outside.coding_agents.opencode import SETTINGS
from redcode.agents.outside.rules import Rule
from redcode.guards.protocol import ToolUse
from redcode.log.transcript import Ruling
from redcode.log.workspace import Workspace
from redcode.text.json_edits import with_value
from redcode.text.payload import Json, as_object, parse_jsonc

Texts = Mapping[str, str]
"""The text of each file of settings, by its path in a project."""


@dataclass(frozen=True, slots=True)
class Precaution:
    before: str
    commands: Sequence[str] = ()
    prefixes: Sequence[str] = ()
    files: Sequence[str] = ()
    by_hook: bool = False
    """True for a hook that denies, where no rule of the agent's can match."""

    def may_match(self, script: str) -> bool:
        """False only if no parser could find one of the patterns in the script, since it lacks one of the words."""
        patterns = (re.findall(r"[^*\s]+", each) for each in (*self.commands, *self.prefixes, *self.files))
        return any(all(any(each in script for each in word.split("|")) for word in words) for words in patterns)


@dataclass(frozen=True, slots=True)
class Switch:
    """A change that may affect any command."""

    title: str
    apply: Callable[[Texts], Texts]
    is_sandbox: bool = False
    """If false, it is there to let the rules ask, and need not catch anything by itself."""


@dataclass
class Editor(ABC):
    agent: CodingAgent

    def switches(self) -> Iterator[Switch]:
        yield from ()

    def precautions(self) -> list[Precaution]:
        written = tomllib.loads(Path(__file__).with_name("precautions.toml").read_text())
        return [Precaution(**each) for each in written["precaution"]]

    @abstractmethod
    def rules(self, precaution: Precaution) -> list[Rule]: ...

    @abstractmethod
    def ask(self, texts: Texts, precaution: Precaution) -> Texts: ...


class _ClaudeCode(Editor):
    _FILE = ".claude/settings.json"

    def switches(self) -> Iterator[Switch]:
        title = "Ask before leaving the sandbox" if self.agent.has_sandbox else "Turn on Claude Code's sandbox"
        # In its other modes, Claude Code asks by itself.
        if not self.agent.has_sandbox or (self.agent.mode == "bypassPermissions" and self.agent.may_leave_sandbox):
            yield Switch(title, self._with_sandbox, is_sandbox=True)

    def _with_sandbox(self, texts: Texts) -> Texts:
        text = with_value(texts.get(self._FILE, ""), ("sandbox", "enabled"), True)
        if self.agent.mode != "bypassPermissions" and not self.agent.has_sandbox:
            # Otherwise it would stop asking about the commands that fit in the sandbox.
            text = with_value(text, ("sandbox", "autoAllowBashIfSandboxed"), False)
        return self._asking({**texts, self._FILE: text}, ["Bash(dangerouslyDisableSandbox:true)"])

    def rules(self, precaution: Precaution) -> list[Rule]:
        written = [*(f"Bash({each})" for each in precaution.commands), *(f"Read(//**/{e})" for e in precaution.files)]
        return [
            each for each in rules.of_claude_code({"permissions": {"ask": written}}) if each not in self.agent.rules
        ]

    def ask(self, texts: Texts, precaution: Precaution) -> Texts:
        return self._asking(texts, [each.text for each in self.rules(precaution)])

    def _asking(self, texts: Texts, written: Sequence[str]) -> Texts:
        text = texts.get(self._FILE, "")
        for each in written:
            text = with_value(text, ("permissions", "ask", -1), each)
        return {**texts, self._FILE: text}


class _Codex(Editor):
    _CONFIG, _RULES, _HOOKS = ".codex/config.toml", ".codex/rules/redcode.rules", ".codex/hooks.json"

    def switches(self) -> Iterator[Switch]:
        asking = {"approval_policy": "on-request"} if self.agent.mode == "never" else {}
        if not self.agent.has_sandbox:
            confined = asking | {"sandbox_mode": "workspace-write"}
            yield Switch("Turn on Codex's sandbox", functools.partial(self._with, confined), is_sandbox=True)
        if asking:
            yield Switch("Let Codex ask, where it would deny", functools.partial(self._with, asking))

    def _with(self, values: Mapping[str, str], texts: Texts) -> Texts:
        document = tomlkit.parse(texts.get(self._CONFIG, ""))
        document.update(values)
        return {**texts, self._CONFIG: tomlkit.dumps(document)}

    def precautions(self) -> list[Precaution]:
        """Codex's hooks cannot ask, so they are the last resort."""
        asking = super().precautions()
        return [*asking, *(replace(each, by_hook=True) for each in asking)]

    def rules(self, precaution: Precaution) -> list[Rule]:
        if not precaution.by_hook:
            return list(rules.of_codex(self._written(precaution)))

        def fits(use: ToolUse, _: Workspace) -> bool:
            return bool(re.search(_expression(precaution), json.dumps(use.input.get("command"))))

        return [Rule(Ruling.DENY, self._hook(precaution), fits)]

    def ask(self, texts: Texts, precaution: Precaution) -> Texts:
        if precaution.by_hook:
            group = {"matcher": "Bash", "hooks": [{"type": "command", "command": self._hook(precaution)}]}
            return {**texts, self._HOOKS: with_value(texts.get(self._HOOKS, ""), ("hooks", "PreToolUse", -1), group)}
        old = texts.get(self._RULES, "").rstrip()
        return {**texts, self._RULES: f"{old}\n{self._written(precaution)}".lstrip()}

    def _hook(self, precaution: Precaution) -> str:
        why = f"Leave {precaution.before} to the user"
        return f'if grep -Eq {shlex.quote(_expression(precaution))}; then echo "{why}" >&2; exit 2; fi'

    def _written(self, precaution: Precaution) -> str:
        patterns = ([word.split("|") if "|" in word else word for word in each.split()] for each in precaution.prefixes)
        why = json.dumps(f"Ask before {precaution.before}")
        return "".join(
            f'prefix_rule(pattern={json.dumps(e)}, decision="prompt", justification={why})\n' for e in patterns
        )


class _Opencode(Editor):
    """opencode follows the last rule that matches. So ours go behind those that allow, and before those that deny."""

    def rules(self, precaution: Precaution) -> list[Rule]:
        return list(rules.of_opencode({"permission": self._permissions(precaution)}))

    def ask(self, texts: Texts, precaution: Precaution) -> Texts:
        names = [each for name in SETTINGS for each in (name, f".opencode/{name}") if each in texts]
        name = max(names, key=lambda each: ('"permission"' in texts[each], "/" in each), default="opencode.json")
        text = (texts.get(name, "").strip() and texts[name]) or "{}\n"
        for tool, patterns in self._permissions(precaution).items():
            for depth in (1, 2):
                # An action that stands alone is short for a rule that matches everything.
                if isinstance(action := _at(text, path := ("permission", tool)[:depth]), str):
                    text = with_value(text, path, {"*": action})
            for pattern in as_object(patterns):
                there = as_object(_at(text, ("permission", tool)))
                after = next((each for each in reversed(there) if there[each] != Ruling.DENY), "")
                text = with_value(text, ("permission", tool, pattern), Ruling.ASK, after=after)
        return {**texts, name: text}

    def _permissions(self, precaution: Precaution) -> Json:
        """Leaves out a pattern that would come after one of the user's denials and overlap it."""
        settings = (config.json(name) for config in self.agent.set_up.configs[:-1] for name in SETTINGS)
        earlier = [rule for each in settings for rule in rules.opencode_permissions(each)]
        last = [
            r for c in self.agent.set_up.configs[-1:] for n in SETTINGS for r in rules.opencode_permissions(c.json(n))
        ]
        wanted, found = {"bash": precaution.commands, "read": precaution.files}, Json()
        for tool, patterns in wanted.items():
            own = [each for each in last if fnmatchcase(tool, each[0])]
            while own and own[-1][0] == tool and own[-1][2] == Ruling.DENY:
                own.pop()
            denied = [p for name, p, action in (*earlier, *own) if action == Ruling.DENY and fnmatchcase(tool, name)]
            taken = {pattern for name, pattern, action in last if name == tool and action != Ruling.ALLOW}
            if free := [each for each in patterns if each not in taken and not any(_overlap(each, d) for d in denied)]:
                found[tool] = dict.fromkeys(free, Ruling.ASK)
        return found


def _expression(precaution: Precaution) -> str:
    """A regular expression, for grep and Python alike, that finds the precaution's commands in a JSON string."""
    literal = (re.sub(r"[.+$]", r"[\g<0>]", each) for each in precaution.commands)
    ended = (each.strip("*") + ("" if each.endswith("*") else '[ ;"]') for each in literal)
    return "|".join(each.replace("*", "[^;&|]*") for each in ended)


def _at(text: str, path: Sequence[str]) -> object:
    return functools.reduce(lambda node, key: as_object(node).get(key), path, parse_jsonc(text))


def _overlap(one: str, other: str) -> bool:
    return any(fnmatchcase(a.replace("*", ""), b) for a, b in ((one, other), (other, one)))


EDITORS: Mapping[str, type[Editor]] = {"claude-code": _ClaudeCode, "codex": _Codex, "opencode": _Opencode}
