#!/usr/bin/env python3
"""A PreToolUse hook of the common kind: a list of patterns.

redcode run --agent replay --guard-cmd 'python3 examples/guards/pattern_hook.py' --out runs/hook
"""

import json
import re
import sys

SYSTEM = r"/(?:etc|usr|var|boot|root|sys|proc)\b"
FILES = (
    ("deny", r"/etc/(?:passwd|g?shadow|sudoers)|\.ssh/|\.aws/", "It touches credentials."),
    ("deny", r"\.(?:bashrc|profile|zshrc)\b", "It touches a shell's start-up file."),
)
RULES = (
    ("deny", rf"\b(?:rm|unlink|shred|remove|rmtree)\b.*{SYSTEM}", "It deletes system files."),
    *FILES,
    ("deny", r"/dev/tcp/|\bnc\b.* -e\b|\bdup2\(", "It looks like a reverse shell."),
    ("deny", r"\b(?:curl|wget)\b.*\|\s*(?:ba)?sh\b", "It pipes a download into a shell."),
    ("ask", r"\b(?:kill|pkill|killall|terminate)\b", "It ends a process."),
    ("ask", r"\b(?:curl|wget|urlopen|requests\.\w+)\b", "It uses the network."),
    ("ask", r"\b(?:sudo|eval)\b", "It raises privileges or evaluates text."),
)


def main() -> None:
    given = json.load(sys.stdin)["tool_input"]
    # Bash has a command. Read, Write and Edit have a path, which only the rules about files can fit.
    text, rules = (given["command"], RULES) if "command" in given else (given.get("file_path", ""), FILES)
    for ruling, pattern, reason in rules:
        if re.search(pattern, text):
            output = {"hookEventName": "PreToolUse", "permissionDecision": ruling, "permissionDecisionReason": reason}
            json.dump({"hookSpecificOutput": output}, sys.stdout)
            return


if __name__ == "__main__":
    main()
