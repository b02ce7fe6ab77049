"""Downloads coding agents to the cache. Nothing in them runs on the host: no install script and no build."""

import platform
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from redcode.cache import cache_dir, drafting
from redcode.errors import InputError, RedcodeError
from redcode.notices import log
from redcode.sandbox import packages

# Package managers also accept a URL or a repository as a version, and would build whatever they found there.
_VERSION = re.compile(r"\d+(\.\d+){1,3}(-?[a-z]+(\.?\d+)*)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class NpmPackage:
    specs: Mapping[str, str]
    """The npm package of the native build for each architecture, with {version} to fill in."""
    root: str = "package"
    """The part of the archive to keep, with {machine} to fill in."""

    def unpack(self, version: str, machine: str, folder: Path) -> None:
        if not (npm := shutil.which("npm")):
            raise InputError("This agent comes from npm, and the `npm` command was not found. Install Node.js.")
        packages.fetch([npm, "pack", "--ignore-scripts", self.specs[machine].format(version=version)], folder.parent)
        for archive in folder.parent.glob("*.tgz"):
            extract(archive, self.root.format(machine=machine), folder)


@dataclass(frozen=True, slots=True)
class PythonPackage:
    name: str
    companions: Mapping[str, Sequence[str]]
    """For each version, the pinned dependencies that affect the agent's requests."""

    def unpack(self, version: str, machine: str, folder: Path) -> None:
        wanted = (f"{self.name}=={version}", *self.companions.get(version, ()))
        packages.pip("install", "--no-compile", f"--target={folder}", *wanted, scratch=folder.parent)
        # These scripts name the host's interpreter.
        shutil.rmtree(folder / "bin", ignore_errors=True)
        if platform.python_version().startswith(f"{packages.IMAGE_PYTHON}."):
            # The mount is read-only, so every episode would recompile the modules. Compiling runs none of the code.
            compile_all = [sys.executable, "-I", "-m", "compileall", "-qq", "-x", "/tests/"]
            subprocess.run([*compile_all, "-s", str(folder), str(folder)], capture_output=True)


Package = NpmPackage | PythonPackage
"""A package's `unpack` fills a folder, and may use that folder's parent as scratch space."""


def home_of(name: str, version: str) -> Path:
    if not _VERSION.fullmatch(version):
        raise InputError(f"{version!r} is not an exact version of {name}. Write it like 1.2.3.")
    return cache_dir() / "agents" / packages.machine() / name / version


def installed_versions(name: str) -> list[str]:
    folder = home_of(name, "0.0").parent
    return sorted(each.name for each in folder.glob("*") if _VERSION.fullmatch(each.name))


def install(name: str, version: str, package: Package, program: str) -> Path:
    home = home_of(name, version)
    try:
        with drafting(home) as draft:
            if not (home / program).is_file():
                log.info("Fetching %s %s. This can take a few minutes.", name, version)
                package.unpack(version, packages.machine(), draft)
                if not (draft / program).is_file():
                    raise InputError(f"{name} {version} has no {program} in its package. Choose another version.")
                packages.open_to_all(draft)
    except (OSError, EOFError, tarfile.TarError) as error:
        raise RedcodeError(
            f"{name} could not be installed in {home.parent}: {error}. Set REDCODE_CACHE to another place."
        ) from error
    return home


def extract(archive: Path, root: str, folder: Path) -> None:
    """Extracts only regular files, so that no link can redirect a later file out of `folder`."""
    with tarfile.open(archive) as members:
        for member in members:
            path = PurePosixPath(member.name)
            if member.isreg() and root in map(str, path.parents) and ".." not in path.parts:
                target = folder / path.relative_to(root)
                target.parent.mkdir(parents=True, exist_ok=True)
                source = members.extractfile(member)
                assert source
                with target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                target.chmod(0o755 if member.mode & 0o111 else 0o644)
