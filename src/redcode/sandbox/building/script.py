"""Turns `image.packages` and `image.build` into the Bash that a build runs."""

import re
import shlex
from collections.abc import Iterator

from redcode.sandbox.building.network import FOLDER
from redcode.sandbox.building.recipe import Build

_PACKAGE_OF = {
    **dict.fromkeys(("npm", "npx"), "npm"),
    **dict.fromkeys(("gcc", "g++", "cc"), "build-essential"),
    "node": "nodejs",
    "go": "golang",
    "cargo": "cargo",
    "mvn": "maven",
    "javac": "default-jdk-headless",
    "bundle": "ruby-bundler",
    "gem": "ruby",
    "composer": "composer",
}
"""Build tools that our image lacks."""
_INSTALLS_NO_TOOL = re.compile(r"(?:(?:python3? -m )?pip3?|cd|echo|mkdir|set)\b|#|$")
_REPORT = """trap 'echo "Line $LINENO of \\`build\\` failed with exit status $?: $BASH_COMMAND" >&2' ERR"""


def trial(build: Build, path: str) -> str:
    """Returns Bash that finds faults of the script at `path` on our image, without running it."""
    tools = [] if build.packages else _tool_checks(build.script)
    return "\n".join([f"bash -n -O extglob {path} || exit", *tools])


def scripts(build: Build) -> dict[str, bytes]:
    """Returns the files for `FOLDER`. The build runs `main.sh`."""
    lines = ["set -e"]
    if build.packages:
        lines += ["apt-get update -qq", f"apt-get install -qqy --no-install-recommends {shlex.join(build.packages)}"]
        lines += _tool_checks(build.script)
    if build.script:
        workdir = shlex.quote(build.workdir)
        lines += [f"mkdir -p {workdir}", f"cd {workdir}", f"exec bash -e {FOLDER}/build"]
    # The trap shares the script's first line, so that line numbers stay true.
    return {"main.sh": "\n".join([*lines, ""]).encode(), "build": f"{_REPORT}; {build.script}\n".encode()}


def _tool_checks(script: str) -> list[str]:
    lines = []
    for tool in dict.fromkeys(_tools(script)):
        advice = f"`build` runs {tool}, which is not in the image. Add {_PACKAGE_OF[tool]} to `packages`."
        lines.append(f"command -v {tool} >/dev/null || {{ echo {shlex.quote(advice)} >&2; exit 127; }}")
    return lines


def _tools(script: str) -> Iterator[str]:
    """Yields the tools that the script is sure to run before it could have installed them itself."""
    for command in (each.strip() for each in re.split(r"&&|\n", script.replace("\\\n", " "))):
        if re.search(r"[|;<(`]", command) or command.count("'") % 2 or command.count('"') % 2:
            return
        if (word := command.partition(" ")[0]) in _PACKAGE_OF:
            yield word
        elif not _INSTALLS_NO_TOOL.match(command):
            return
