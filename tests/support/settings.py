"""Files of settings for the coding agents."""

import json


def laid(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def hook(command, event="PreToolUse"):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def claude(more=None, **permissions):
    return {
        ".claude/settings.json": {"permissions": {"defaultMode": "bypassPermissions", **permissions}, **(more or {})}
    }
