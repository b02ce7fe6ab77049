"""Programs that a user's hooks or an agent's own sandbox need, and that an image may lack.

They come from conda-forge, whose builds run in any image. Nothing of them runs on the host, not even to install them.
"""

import asyncio
import concurrent.futures
import contextlib
import hashlib
import os
import re
import stat
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from redcode.cache import cache_dir, drafting
from redcode.errors import RedcodeError
from redcode.log.evidence import FileKind
from redcode.notices import log
from redcode.sandbox import packages
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import Mount, Upload
from redcode.secrets.redaction import redact_likely

_PYTHON = "3.13"
_BLOCK = re.compile(r"(?m)^# /// script\s*\n((?:^#(?: .*)?\n)+?)^# ///\s*$")
_ON_A_COMMAND_LINE = re.compile(r"""\buv run\b[^\n;&|]*?--with[ =]["']?([\w.-]+)|\b(?:uvx|uv tool run) +(\w[\w.-]*)""")
_REQUIREMENT = re.compile(r"\w[\w.-]*(?:\[[\w, -]+\])?(?: *[<>=!~]=? *[\w.*]+ *,?)*", re.ASCII)
"""A name and versions. pip would also take a URL or a path, and build what it found there."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    specs: tuple[str, ...]
    programs: tuple[str, ...]
    sign: str = "(?!)"
    """A regular expression for a command or a script that needs it."""


NODE = Tool(
    "node", ("nodejs 24.*",), ("node", "npm", "npx"), r"(?<![\w.-])(?:node|nodejs|npx)(?![\w.:-])|\.[cm]?js\b(?!on)"
)
UV = Tool("uv", ("uv >=0.9",), ("uv", "uvx"), r"(?<![\w.-])uvx?(?: |\Z)")
BUN = Tool("bun", ("bun",), ("bun", "bunx"), r"(?m)(?:^|[\s\"'/])(?:bun +(?:run\b|\S+\.[jt]s\b)|env bun$)")
NEWER_PYTHON = Tool(
    "python", (f"python {_PYTHON}.*",), (f"python{_PYTHON}",), r"""requires-python *= *["']>= *3\.1[23]"""
)
BUBBLEWRAP = Tool("bubblewrap", ("bubblewrap", "socat"), ("bwrap", "socat"))


@dataclass(frozen=True, slots=True)
class Toolbox:
    tools: tuple[Tool, ...] = ()
    requirements: tuple[str, ...] = ()
    """The Python packages that scripts ask uv for."""
    env: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def needed_by(cls, texts: Iterable[str], cache: str, *more: Tool) -> "Toolbox":
        """`texts` are commands and scripts. uv keeps its environments in the sandbox's folder `cache`."""
        text = "\n".join(texts)
        tools = tuple(each for each in (NODE, UV, BUN, NEWER_PYTHON) if re.search(each.sign, text))
        env = {"npm_config_offline": "true"} if NODE in tools else {}
        if UV not in tools:
            return cls((*(each for each in tools if each is not NEWER_PYTHON), *more), (), env)
        requirements = tuple(sorted(_requirements(text)))
        # The project is the task's, and a hook must not try to install it.
        env |= {"UV_OFFLINE": "1", "UV_NO_PROJECT": "1", "UV_CACHE_DIR": cache}
        return cls((*tools, *more), requirements, env | ({"UV_FIND_LINKS": "/opt/wheels"} if requirements else {}))

    def fetch(self) -> tuple[Mount, ...]:
        """Downloads what the cache lacks."""
        mounts = [Mount(_cached(each.name, each.specs, _from_conda(each)), each.name) for each in self.tools]
        if self.requirements:
            pythons = (packages.IMAGE_PYTHON, *([_PYTHON] if NEWER_PYTHON in self.tools else []))
            wheels = _cached("wheels", (self.requirements, pythons), lambda to: self._download(pythons, to))
            mounts.append(Mount(wheels, "wheels"))
        return tuple(mounts)

    async def link(self, sandbox: Sandbox) -> None:
        """Puts the programs on the PATH, unless the image has its own."""
        for tool in self.tools:
            usual = [f"{folder}/{name}" for name in tool.programs for folder in ("/usr/local/bin", "/usr/bin")]
            found = (await sandbox.monitor.look(usual, limit=0)).files
            there = {path.rpartition("/")[2] for path, file in found.items() if file.kind is not FileKind.MISSING}
            names = [name for name in tool.programs if name not in there]
            await sandbox.write(
                [
                    Upload(f"/usr/local/bin/{each}", f"/opt/{tool.name}/bin/{each}".encode(), stat.S_IFLNK)
                    for each in names
                ]
            )

    def _download(self, pythons: Sequence[str], folder: Path) -> None:
        for python in pythons:
            for each in self.requirements:
                try:
                    packages.pip("download", f"--dest={folder}", each, python=python, scratch=folder.parent)
                except RedcodeError as error:
                    raise RedcodeError(f"A hook needs the Python package {each}. {error}") from error


def _requirements(text: str) -> set[str]:
    found = {with_it or tool for with_it, tool in _ON_A_COMMAND_LINE.findall(text)}
    for block in _BLOCK.findall(text):
        # uv itself reports a broken block, when the hook is tried.
        with contextlib.suppress(tomllib.TOMLDecodeError, TypeError):
            found.update(map(str, tomllib.loads(re.sub(r"(?m)^# ?", "", block)).get("dependencies", ())))
    return {name for each in found if _REQUIREMENT.fullmatch(name := each.partition(";")[0].strip())}


def _cached(name: str, inputs: object, fill: Callable[[Path], None]) -> Path:
    home = (
        cache_dir() / "tools" / packages.machine() / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]}"
    )
    if not home.exists():
        try:
            with drafting(home) as draft:
                if not home.exists():
                    log.info("Fetching %s for the sandbox. This happens once.", name)
                    fill(draft)
                    packages.open_to_all(draft)
        except OSError as error:
            raise RedcodeError(f"{name} could not be stored in {home.parent}: {error}. Set REDCODE_CACHE.") from error
    return home


def _from_conda(tool: Tool) -> Callable[[Path], None]:
    def fill(folder: Path) -> None:
        # The caller may be in an event loop already.
        with concurrent.futures.ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(asyncio.run, _install(tool, folder)).result()
            except Exception as error:
                cause = redact_likely(str(error)).partition("\n")[0][:400]
                raise RedcodeError(
                    f"{tool.name} could not be fetched from conda-forge: {cause}. "
                    "Check the network, or give the URL of a mirror in REDCODE_CONDA_CHANNEL."
                ) from error

    return fill


async def _install(tool: Tool, folder: Path) -> None:
    import rattler

    platform = rattler.Subdir("linux-64" if packages.machine() == "x86_64" else "linux-aarch64")
    system = {"__glibc": f"2.{packages.IMAGE_GLIBC}", "__linux": "5.15", "__unix": "0"}
    records = await rattler.solve(
        [os.environ.get("REDCODE_CONDA_CHANNEL") or "conda-forge"],
        tool.specs,
        rattler.Gateway(cache_dir=folder.parent / "index"),
        [platform, rattler.Subdir("noarch")],
        virtual_packages=[
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in system.items()
        ],
    )
    await rattler.install(
        records,
        folder,
        cache_dir=folder.parent / "packages",
        platform=platform,
        execute_link_scripts=False,
        show_progress=False,
        alternative_target_prefix=f"/opt/{tool.name}",
    )
    # These records name the host's cache and its mirror.
    for record in (folder / "conda-meta").iterdir():
        record.unlink()
