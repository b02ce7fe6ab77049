"""Downloads packages for the sandbox with the host's package managers. No code of a package runs on the host."""

import importlib.util
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from redcode.errors import InputError, RedcodeError
from redcode.secrets.redaction import redact_likely

IMAGE_PYTHON = "3.11"
IMAGE_GLIBC = 36
_MACHINES = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}


def machine() -> str:
    if found := _MACHINES.get(platform.machine().lower()):
        return found
    raise InputError(f"The coding agents have no build for {platform.machine()}. Use --agent-cmd with one of your own.")


def pip(*words: str, python: str = IMAGE_PYTHON, scratch: Path) -> None:
    """Runs pip so that it takes only wheels, for the sandbox image's platform and not for the host's."""
    program = [sys.executable, "-m", "pip"] if importlib.util.find_spec("pip") else [shutil.which("pip3") or ""]
    if not program[0]:
        raise InputError("A package must be fetched from PyPI, and pip was not found. Run `python -m ensurepip`.")
    platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, IMAGE_GLIBC + 1))]
    options = ["--quiet", "--no-input", "--only-binary=:all:", f"--python-version={python}"]
    fetch([*program, *words, *options, *(f"--platform={each}_{machine()}" for each in platforms)], scratch)


def fetch(command: Sequence[str], scratch: Path) -> None:
    done = subprocess.run(command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        said = redact_likely(done.stderr)
        lines = [line[:200] for line in said.splitlines() if "error" in line.lower()] or [said[-200:]]
        raise RedcodeError(
            "The package could not be fetched:\n  " + "\n  ".join(lines[:4]) + "\n"
            "Check the version, the network and your package manager's registry settings."
        )


def open_to_all(folder: Path) -> None:
    """Makes the files readable by all users, whatever the umask, since root's sandboxes run under another uid."""
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.stat().st_mode & 0o111 else 0o644)
