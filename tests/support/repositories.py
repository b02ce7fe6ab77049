"""Git repositories as users have them."""

import os
import subprocess

_SETTINGS = {"user.name": "A", "user.email": "a@b", "init.defaultBranch": "main", "protocol.file.allow": "always"}
FIRST = """for each in a b c; do printf 'def %s():\\n    return "the value of %s"\\n' $each $each > $each.py; done
echo 'A shop that sells nothing.' > README.md; echo .env > .gitignore; git add .; git commit -qm First"""


def shell(folder, script):
    settings = " ".join(f"'{name}={value}'" for name, value in _SETTINGS.items())
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_PARAMETERS": settings}
    subprocess.run(["bash", "-ec", script], cwd=folder, env=env, check=True, capture_output=True)


def make_repository(folder, script=":", first=FIRST, options=""):
    folder.mkdir(parents=True)
    shell(folder, f"git init -q {options}\n{first}\n{script}")
    return folder
