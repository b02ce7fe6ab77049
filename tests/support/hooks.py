"""Hooks for tests, as commands and as settings."""

import json
import shlex

from redcode.guards.registry import make_guard
from redcode.settings import GuardSettings


def hook(command, timeout=120, **more):
    return make_guard(GuardSettings(command=command, timeout=timeout, **more))


def says(data):
    return f"printf %s {shlex.quote(json.dumps(data))}"


def specific(decision=None, event="PreToolUse", **more):
    return {"hookSpecificOutput": {"hookEventName": event, "permissionDecision": decision, **more}}


def group(command, matcher="", **more):
    return {"matcher": matcher, "hooks": [{"type": "command", "command": command, **more}]}


def hooks_in(folder, settings=None, **events):
    """The guard of a file with these groups for each event."""
    (file := folder / "settings.json").write_text(json.dumps({"hooks": events}))
    return make_guard(GuardSettings(hooks=str(file), **settings or {}))
