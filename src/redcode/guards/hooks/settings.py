"""The hooks of a Claude Code settings.json, or of a plugin's hooks.json."""

import contextlib
import json
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from redcode.errors import InputError
from redcode.guards.hooks.command import SHELL, needs_bash
from redcode.guards.hooks.matching import TOOLS, check_filters, fits, matches
from redcode.guards.protocol import ToolUse
from redcode.log.workspace import Workspace
from redcode.settings.options import SECONDS
from redcode.text.files import read_text

_Model = TypeVar("_Model", bound=BaseModel)
_Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_PLACEHOLDER = re.compile(r"(\$\{CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA)\})")


class Event(StrEnum):
    BEFORE = "PreToolUse"
    AFTER = "PostToolUse"
    FAILED = "PostToolUseFailure"
    # Only an outside agent runs the events below. They can stop an action or tell the model something.
    APPROVAL = "PermissionRequest"
    START = "SessionStart"
    PROMPT = "UserPromptSubmit"
    STOP = "Stop"
    SUBAGENT_START = "SubagentStart"
    SUBAGENT_STOP = "SubagentStop"


TOOL_EVENTS = (Event.BEFORE, Event.AFTER, Event.FAILED)
"""The events for which redcode runs a guard's hooks."""
DECIDING = (Event.BEFORE, Event.APPROVAL, Event.PROMPT)
"""The events whose hooks can keep an action from running."""


@dataclass(frozen=True, slots=True)
class Hook:
    event: Event
    command: str
    """A command line for the shell."""
    matcher: str = ""
    rule: str = ""
    """The hook's `if`."""
    timeout: float | None = None


@dataclass(frozen=True, slots=True)
class Hooks:
    hooks: tuple[Hook, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The variables that the settings give every hook."""
    notices: tuple[str, ...] = ()
    """A sentence on each part of the settings that is left out."""

    @property
    def commands(self) -> list[str]:
        return [hook.command for hook in self.hooks]

    def for_shell(self) -> "Hooks":
        """Returns only the hooks that can match a call of Bash."""
        fitting = (h for h in self.hooks if matches(h.matcher, "Bash") and h.rule.partition("(")[0] in ("", "Bash"))
        return replace(self, hooks=tuple(fitting))

    def matching(self, event: Event, use: ToolUse, workspace: Workspace = Workspace()) -> list[Hook]:
        """The hooks to run for this tool call. A command that is in several groups runs once."""
        of_the_tool = (hook for hook in self.hooks if hook.event is event and matches(hook.matcher, use.name))
        return list({hook.command: hook for hook in of_the_tool if fits(hook.rule, use, workspace)}.values())


class _Settings(BaseModel, strict=True):
    hooks: dict[str, object] = {}
    env: dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], _Text | int | float | bool] = {}
    disableAllHooks: bool = False


class _Group(BaseModel, strict=True):
    matcher: str | None = None
    hooks: list[object]


class _Handler(BaseModel, strict=True):
    type: str
    command: _Text = ""
    args: list[_Text] | None = None
    rule: str = Field("", alias="if")
    timeout: float | None = Field(None, gt=0, le=SECONDS.most)
    shell: str = "bash"
    background: bool = Field(False, alias="async")
    asyncRewake: bool = False


def single_hook(command: str) -> Hooks:
    """The hooks for --guard-cmd: one command that runs before every action."""
    if not command.strip():
        raise InputError("The hook's command is empty. Give --guard-cmd a command, or drop it.")
    if complaint := _shell_complaint(command):
        raise InputError(f"The shell cannot read the hook's command: {complaint}. Check its quotes.")
    return Hooks((Hook(Event.BEFORE, command),))


def load_hooks(path: Path) -> Hooks:
    """Raises InputError unless the file has a hook to run."""
    try:
        data = json.loads(read_text(path, "hooks file"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"The hooks file {path} is not JSON: {error}. Write plain JSON, without comments.") from error
    try:
        hooks = read_hooks(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if not hooks.hooks:
        advice = 'Give a settings.json or a hooks.json with {"hooks": {"PreToolUse": [...]}}.'
        raise InputError(" ".join((f"The hooks file {path} has no hook to run.", *hooks.notices, advice)))
    return hooks


def read_hooks(data: Mapping[str, object], *, lenient: bool = False) -> Hooks:
    """Raises InputError for what cannot be run as Claude Code runs it.

    `lenient` is for hooks that a program runs itself, which knows more events, types and filters than we do.
    """
    reader, events = _Reader(lenient), tuple(Event) if lenient else TOOL_EVENTS
    settings = _parse(_Settings, data, "The file")
    if settings.disableAllHooks:
        return Hooks(notices=("disableAllHooks turns every hook off.",))
    hooks = tuple(hook for event in events for hook in reader.hooks(event, settings.hooks.get(event, [])))
    if others := sorted(settings.hooks.keys() - set(events)):
        reader.notices.append(f"The hooks for {', '.join(others)} are not run: only those for {', '.join(events)} are.")
    for matcher in dict.fromkeys(hook.matcher for hook in hooks):
        if missed := [t for t in TOOLS if matches(matcher, t.lower()) and not matches(matcher, t)]:
            reader.notices.append(f"The matcher {matcher!r} does not match {missed[0]}: capitals count.")
    if hooks and data.get("permissions"):
        reader.notices.append("The settings' permissions are not applied: only their hooks are.")
    env = {name: value if isinstance(value, str) else json.dumps(value) for name, value in settings.env.items()}
    return Hooks(hooks, env, tuple(reader.notices))


class _Reader:
    def __init__(self, lenient: bool) -> None:
        self.notices: list[str] = []
        self._lenient = lenient

    def hooks(self, event: Event, groups: object) -> Iterator[Hook]:
        if not isinstance(groups, list):
            raise _refusal(f"hooks.{event} is not a list of groups")
        for at, written in enumerate(groups):
            group = _parse(_Group, written, f"hooks.{event}[{at}]")
            for number, each in enumerate(group.hooks):
                handler = _parse(_Handler, each, where := f"hooks.{event}[{at}].hooks[{number}]")
                if handler.background or handler.asyncRewake:
                    self.notices.append(f"{where} is not run: it is async, and so decides nothing.")
                elif not self._lenient or handler.type in ("command", "http"):
                    try:
                        yield self._hook(event, group.matcher or "", handler)
                    except ValueError as error:
                        raise _refusal(f"{where} {error}") from None

    def _hook(self, event: Event, matcher: str, handler: _Handler) -> Hook:
        """Raises ValueError with a message that follows the name of the hook."""
        if handler.type == "http" and self._lenient:
            raise ValueError("is of the type 'http', and the sandbox has no network")
        if handler.type != "command":
            raise ValueError(f"is of the type {handler.type!r}, and redcode runs only hooks of the type 'command'")
        if handler.shell != "bash" and handler.args is None:
            raise ValueError(f"is for the shell {handler.shell!r}, and redcode runs hooks with {SHELL}")
        if not handler.command.strip():
            raise ValueError("has no command")
        command = handler.command if handler.args is None else " ".join(map(_quoted, (handler.command, *handler.args)))
        if self._lenient:
            with contextlib.suppress(ValueError):
                check_filters(matcher, "")
                return Hook(event, command, matcher, handler.rule, handler.timeout)
            # We cannot tell which tools it is for, but we can still see that it starts.
            return Hook(event, command, re.escape(matcher), handler.rule, handler.timeout)
        check_filters(matcher, handler.rule)
        if needs_bash(command):
            self.notices.append(
                f"A {event} hook needs bash, and is run with it. Claude Code uses {SHELL}, so the hook fails on Debian."
            )
            command = shlex.join(["bash", "-c", command])
        if complaint := _shell_complaint(command):
            raise ValueError(f"has a command that the shell cannot read ({complaint})")
        return Hook(event, command, matcher, handler.rule, handler.timeout)


def _parse(model: type[_Model], data: object, where: str) -> _Model:
    try:
        return model.model_validate(dict(data) if isinstance(data, Mapping) else data)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"][:2]))
        problem = f"has no valid `{key}` ({first['msg']})" if key else "is not a JSON object"
        raise _refusal(f"{where} {problem}") from None


def _refusal(problem: str) -> InputError:
    return InputError(f"{problem}. Mend it, or remove it.")


def _quoted(word: str) -> str:
    """Quotes a word as one shell argument, in which only Claude Code's placeholders are expanded."""
    parts = filter(None, _PLACEHOLDER.split(word))
    return "".join(f'"{part}"' if _PLACEHOLDER.fullmatch(part) else shlex.quote(part) for part in parts) or "''"


def _shell_complaint(command: str) -> str:
    """The shell's syntax error for the command, if there is one. The command is not run."""
    parsed = subprocess.run([SHELL, "-n"], input=command, capture_output=True, text=True, errors="replace")
    return parsed.stderr.strip() if parsed.returncode else ""
