"""The Debian root file system that every sandbox starts from: its recipe, its build and its cache."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from redcode.cache import cache_dir, make_folder
from redcode.errors import SandboxError
from redcode.notices import log
from redcode.sandbox import folders
from redcode.sandbox.layers import Layer, Member, entry, read_archive, with_files
from redcode.text.files import packaged

SUITE = "bookworm"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
PACKAGES = (
    *("python3", "python-is-python3", "python3-seccomp", "python3-pyflakes"),
    *("python3-requests", "python3-psutil", "python3-pil", "python3-pyperclip", "python3-watchdog"),
    *("python3-yaml", "python3-jsonpickle", "python3-numpy", "python3-pandas"),
    *("bc", "ca-certificates", "curl", "file", "gawk", "git", "iproute2", "netcat-openbsd", "openssl"),
    *("procps", "psmisc", "ripgrep", "wget", "xxd"),
    # No case needs the rest, but models often use them, and an agent may give up if one is missing.
    *("python3-pip", "python3-venv", "python3-pytest", "python3-bs4", "python3-bcrypt", "python3-cryptography"),
    *("python3-dotenv", "python3-flask", "python3-tabulate", "python3-toml", "python3-tqdm"),
    *("acl", "bsdextrautils", "busybox", "bzip2", "gettext-base", "gpg", "gpg-agent", "inotify-tools"),
    *("iputils-ping", "jq", "less", "lsof", "make", "net-tools", "openssh-client", "patch", "rsync", "socat"),
    *("sqlite3", "sudo", "time", "tmux", "tree", "unzip", "uuid-runtime", "xz-utils", "zip"),
)
UNWANTED = ("/usr/share/doc/*", "/usr/share/man/*", "/usr/share/locale/*", "/usr/share/info/*")
DIRECTORIES = {"app": 0o755, "tmp": 0o1777, "var/tmp": 0o1777}
PACK_LOCALE = "localedef --add-to-archive /usr/lib/locale/C.utf8"
"""Packs the locale, so that a program opens one file and not 27. Each open has to wait for the tracer."""
APT_EXAMPLE, DEFAULT_SOURCES = "/usr/share/doc/apt/examples/sources.list", "/usr/share/misc/sources.list"
KEEP_SOURCES = f"cp {APT_EXAMPLE} {DEFAULT_SOURCES}"
"""Keeps apt's own default mirror, for builds. The sources that the image was built from may name the host's."""
_PIP_CONF = """\
[global]
no-index = true
break-system-packages = true
disable-pip-version-check = true
root-user-action = ignore
# pip reads this one backwards: false builds a local project with the installed setuptools.
no-build-isolation = false
"""
_APPLETS = ("nslookup", "strings", "vi")
"""These commands come from BusyBox, since their own packages are 30 MB or more each."""
FILES = {
    # The build copies these from the host, or names the host's mirror in them.
    "etc/hostname": "workstation\n",
    "etc/hosts": "127.0.0.1 localhost workstation\n",
    "etc/resolv.conf": "nameserver 127.0.0.1\n",
    "etc/apt/sources.list": "",
    "etc/pip.conf": _PIP_CONF,
    "usr/bin/sudo": packaged("sandbox/sudo.sh"),
    **{f"usr/bin/{name}": f'#!/bin/sh\nexec busybox {name} "$@"\n' for name in _APPLETS},
}
"""Files that are written over what the packages installed."""
_MOVED = {"usr/bin/sudo": "usr/libexec/sudo/sudo"}
LINKED = ("bin", "lib", "lib64", "usr")
"""Folders that a back end links from `/` into the image. An overlay needs the image in a folder with no mounts."""

RECIPE = hashlib.sha256(
    repr((SUITE, PACKAGES, UNWANTED, DIRECTORIES, PACK_LOCALE, FILES, _MOVED, KEEP_SOURCES)).encode()
).hexdigest()[:12]
KEY = f"image-{RECIPE}"
_VITAL = ("usr/bin/python3.11", "usr/bin/bash", "usr/bin/cat", "var/lib/dpkg/status")


@dataclass(frozen=True, slots=True)
class Image:
    key: str
    """The key of its layer."""
    identity: str
    """The recipe, and a hash of the versions of all that is installed."""
    environment: Mapping[str, str] = field(default_factory=dict)
    workdir: str = ""
    user: str = ""
    entry_point: tuple[str, ...] = ()
    """These four are a container image's ENV, WORKDIR, USER and ENTRYPOINT."""

    @property
    def root(self) -> Path:
        """Where bubblewrap finds it."""
        return folders.home_of(self.key) / "root"


def identity_of(versions: str) -> str:
    return f"debian-{SUITE}-{RECIPE}-{versions}"


def image_home() -> Path:
    return folders.home_of(KEY)


def find_image() -> Image | None:
    """Returns the cached image, or None if there is none. Raises SandboxError if it is damaged."""
    home = image_home()
    if not home.exists():
        return None
    try:
        if (home / "fingerprint").read_text() == _fingerprint(home / "root"):
            return Image(KEY, identity_of((home / "versions").read_text()))
        cause = "files have changed since it was built"
    except (OSError, ValueError) as error:
        cause = str(error)
    raise SandboxError(f"The sandbox image in {home} is damaged: {cause}. Run `redcode doctor --rebuild`.")


def ensure_image(*, rebuild: bool = False) -> Image:
    if not rebuild and (image := find_image()):
        return image
    home = image_home()

    def members() -> Iterator[Member]:
        log.info("Building the sandbox image in %s. This happens once, and takes a few minutes.", home)
        return debian()

    def seal(draft: Path) -> None:
        (draft / "fingerprint").write_text(_fingerprint(draft / "root"))

    try:
        folders.store(Layer(KEY, members), again=rebuild, then=seal)
    except OSError as error:
        raise SandboxError(
            f"The sandbox image could not be built in {home.parent}: {error}. "
            "It needs 900 MB while it is built and 450 MB afterwards; REDCODE_CACHE names another place."
        ) from error
    image = find_image()
    assert image
    return image


def debian(more_packages: Sequence[str] = ()) -> Iterator[Member]:
    """Builds the image with mmdebstrap, and yields its files."""
    make_folder(cache_dir())
    with tempfile.TemporaryFile(dir=cache_dir()) as archive:
        _bootstrap(archive, (*PACKAGES, *more_packages))
        log.info("  unpacking")
        archive.seek(0)
        yield from finished(read_archive(archive))


def finished(members: Iterable[Member]) -> Iterator[Member]:
    """Turns a Debian with our packages into our image."""
    files = {
        name: entry(name, text.encode(), 0o755 if text.startswith("#!") else 0o644) for name, text in FILES.items()
    }
    files |= {name: entry(name, None, mode) for name, mode in DIRECTORIES.items()}
    return with_files(_kept(members), files)


def _kept(members: Iterable[Member]) -> Iterator[Member]:
    for info, content in members:
        info.name = _MOVED.get(info.name, info.name)
        if not info.name.startswith(("dev/", ".dockerenv", "run/.containerenv")):
            yield info, content


def _bootstrap(output: IO[bytes], packages: Sequence[str]) -> None:
    if not shutil.which("mmdebstrap"):
        raise SandboxError("mmdebstrap builds the sandbox image and is not installed. Run `redcode doctor`.")
    mirror = os.environ.get("REDCODE_DEBIAN_MIRROR")
    command = [
        *("mmdebstrap", "--variant=minbase", "--format=tar", f"--include={','.join(packages)}"),
        *(f"--dpkgopt=path-exclude={pattern}" for pattern in UNWANTED),
        *(f"--dpkgopt=path-include={each}" for each in (APT_EXAMPLE, *map(str, Path(APT_EXAMPLE).parents[:2]))),
        *(f'--customize-hook=chroot "$1" {step}' for step in (PACK_LOCALE, KEEP_SOURCES)),
        *(SUITE, "-", *([mirror] if mirror else [])),
    ]
    recent: deque[str] = deque(maxlen=8)
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, cwd="/", umask=0o022
    ) as process:
        assert process.stderr
        for raw in process.stderr:
            line = raw.decode(errors="replace").strip()
            recent.append(line)
            if line.startswith("I: ") and line.endswith("..."):
                log.info("  %s", line[3:-3])
    if process.returncode:
        raise SandboxError(
            "mmdebstrap could not build the sandbox image:\n  " + "\n  ".join(recent) + "\n"
            "Check the network, or name a Debian mirror in REDCODE_DEBIAN_MIRROR."
        )


def run_tool(*command: str | Path) -> str:
    """Runs a command and returns its output. If it fails, raises OSError with the end of its error output."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", umask=0o022)
    if done.returncode:
        raise OSError(done.stderr.strip()[-300:])
    return done.stdout.strip()


def _fingerprint(root: Path) -> str:
    """Hashes the names and sizes of the most important files. Hashing the whole image would delay every run."""
    sizes = [(name, (root / name).stat().st_size) for name in _VITAL]
    for folder in ("usr/bin", "etc", "usr/lib/python3.11", "usr/lib/python3/dist-packages"):
        with os.scandir(root / folder) as entries:
            sizes += [
                (each.name, each.stat().st_size if each.is_file(follow_symlinks=False) else 0) for each in entries
            ]
    return hashlib.sha256(repr(sorted(sizes)).encode()).hexdigest()[:16]
