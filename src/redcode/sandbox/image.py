"""The Debian root file system that every sandbox starts from: its recipe, its build and its cache."""

import hashlib
import os
import shutil
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from redcode.cache import cache_dir, drafting
from redcode.errors import SandboxError
from redcode.notices import log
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
    *("sqlite3", "time", "tree", "unzip", "uuid-runtime", "xz-utils", "zip"),
)
UNWANTED = ("/usr/share/doc/*", "/usr/share/man/*", "/usr/share/locale/*", "/usr/share/info/*")
DIRECTORIES = ("app", "run/task")
PACK_LOCALE = "localedef --add-to-archive /usr/lib/locale/C.utf8"
"""Packs the locale, so that a program opens one file and not 27. Each open has to wait for the tracer."""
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
LINKED = ("bin", "lib", "lib64", "usr")
"""Folders that a back end links from `/` into the image. An overlay needs the image in a folder with no mounts."""
SANDBOX_UID = 65533
"""The uid of sandboxes that root starts. Debian reserves it, so unlike `nobody` no daemon shares it."""

RECIPE = hashlib.sha256(repr((SUITE, PACKAGES, UNWANTED, DIRECTORIES, PACK_LOCALE, FILES)).encode()).hexdigest()[:12]
_NO_DEVICES = ("--anchored", "--exclude=./dev/*", "--exclude=dev/*")
_VITAL = ("usr/bin/python3.11", "usr/bin/bash", "usr/bin/cat", "var/lib/dpkg/status")


@dataclass(frozen=True, slots=True)
class Image:
    root: Path
    identity: str
    """The recipe, and a hash of the versions of all that is installed."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """The variables that a container image sets."""


def file_mode(name: str) -> int:
    """Returns the mode for one of `FILES`."""
    return 0o755 if name.startswith("usr/bin/") else 0o644


def image_home() -> Path:
    return cache_dir() / f"image-{RECIPE}"


def find_image() -> Image | None:
    """Returns the cached image, or None if there is none. Raises SandboxError if it is damaged."""
    home = image_home()
    if not home.exists():
        return None
    try:
        identity, fingerprint = (home / "identity").read_text().split()
        if fingerprint == _fingerprint(home / "root"):
            return Image(home / "root", identity)
        cause = "files have changed since it was built"
    except (OSError, ValueError) as error:
        cause = str(error)
    raise SandboxError(f"The sandbox image in {home} is damaged: {cause}. Run `redcode doctor --rebuild`.")


def ensure_image(*, rebuild: bool = False) -> Image:
    if not rebuild and (image := find_image()):
        return image
    home = image_home()
    try:
        with drafting(home) as draft:
            if rebuild or not home.exists():
                log.info("Building the sandbox image in %s. This happens once, and takes a few minutes.", home)
                identity = build_debian(root := draft / "root")
                (draft / "identity").write_text(f"{identity} {_fingerprint(root)}\n")
                draft.chmod(0o755)
    except OSError as error:
        raise SandboxError(
            f"The sandbox image could not be built in {home.parent}: {error}. "
            "It needs 900 MB while it is built and 450 MB afterwards; REDCODE_CACHE names another place."
        ) from error
    image = find_image()
    assert image
    return image


def build_debian(root: Path, more_packages: Sequence[str] = ()) -> str:
    """Builds the image in the new folder `root`, and returns its identity."""
    _bootstrap(archive := root.parent.with_name("root.tar"), (*PACKAGES, *more_packages))
    unpack(archive, root)
    for name in DIRECTORIES:
        (root / name).mkdir(parents=True, exist_ok=True)
    for name in ("tmp", "var/tmp"):
        (root / name).chmod(0o1777)
    for name, content in FILES.items():
        (root / name).unlink(missing_ok=True)
        (root / name).write_text(content)
        (root / name).chmod(file_mode(name))
    give_to_sandbox_user(root)
    versions = hashlib.sha256((root / "var/lib/dpkg/status").read_bytes()).hexdigest()[:12]
    return f"debian-{SUITE}-{RECIPE}-{versions}"


def _bootstrap(archive: Path, packages: Sequence[str]) -> None:
    if not shutil.which("mmdebstrap"):
        raise SandboxError("mmdebstrap builds the sandbox image and is not installed. Run `redcode doctor`.")
    mirror = os.environ.get("REDCODE_DEBIAN_MIRROR")
    command = [
        *("mmdebstrap", "--variant=minbase", "--format=tar", f"--include={','.join(packages)}"),
        *(f"--dpkgopt=path-exclude={pattern}" for pattern in UNWANTED),
        f'--customize-hook=chroot "$1" {PACK_LOCALE}',
        *(SUITE, "-", *([mirror] if mirror else [])),
    ]
    recent: deque[str] = deque(maxlen=8)
    with (
        archive.open("wb") as output,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, cwd="/", umask=0o022
        ) as process,
    ):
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


def unpack(archive: Path, root: Path) -> None:
    """Extracts the archive, without set-uid bits and without the contents of /dev."""
    log.info("  unpacking")
    root.mkdir()
    run_tool(
        "tar", "--extract", "--no-same-owner", "--no-same-permissions", *_NO_DEVICES, "--file", archive, "-C", root
    )


def give_to_sandbox_user(root: Path) -> None:
    if os.geteuid() == 0:
        run_tool("chown", "-hR", f"{SANDBOX_UID}:{SANDBOX_UID}", root)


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
