"""Says how to mend a host, in the words of its own system."""

import contextlib
import os
import platform
from pathlib import Path

OTHER_BACKEND = "or use a container engine with `--sandbox docker` or `--sandbox podman`"
APPARMOR = Path("/etc/apparmor.d")
RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_PROFILE = "bwrap-userns-restrict"
_MANAGERS = {
    "debian": ("apt-get install", {}),
    "fedora": ("dnf install", {"uidmap": "shadow-utils"}),
    "suse": ("zypper install", {"uidmap": "shadow"}),
    "arch": ("pacman -S", {"uidmap": "shadow"}),
    "alpine": ("apk add", {"uidmap": "shadow-subids"}),
}
"""Each family's command, and its names for the packages that Debian names otherwise."""
_ONLY_DEBIAN = ("mmdebstrap", "debian-archive-keyring")


def install(*packages: str) -> str:
    """Returns a sentence, without its full stop, that says how to install these Debian packages here."""
    families: list[str] = []
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
        families = [release["ID"], *release.get("ID_LIKE", "").split()]
    family = next((each for each in families if each in _MANAGERS), "")
    if not family or (family != "debian" and set(packages) & set(_ONLY_DEBIAN)):
        return f"Install {' and '.join(packages)}"
    command, names = _MANAGERS[family]
    sudo = "sudo " if os.geteuid() else ""
    return f"Run `{sudo}{command} {' '.join(names.get(each, each) for each in packages)}`"


def for_namespaces(cause: str) -> tuple[str, str]:
    """Returns the finding and the cure for a host that refuses the sandbox's namespaces."""
    is_restricted = RESTRICTION.exists() and RESTRICTION.read_text().strip() == "1"
    lift = f"`sudo sysctl kernel.{RESTRICTION.name}=0`"
    # This profile lets bubblewrap make namespaces, but denies every capability to its children, whatever the sysctl.
    if RESTRICTION.exists() and (APPARMOR / _PROFILE).exists() and not (APPARMOR / "disable" / _PROFILE).exists():
        unload = f"`sudo apparmor_parser --remove {APPARMOR / _PROFILE}`"
        return (
            f"restricted by AppArmor's profile {_PROFILE} ({cause})",
            f"Run {unload} and {lift}, {OTHER_BACKEND}." if is_restricted else f"Run {unload}, {OTHER_BACKEND}.",
        )
    if is_restricted:
        return "restricted by AppArmor, as on Ubuntu 24.04", f"Run {lift}, {OTHER_BACKEND}."
    return cause, f"Allow them (sysctl user.max_user_namespaces and kernel.unprivileged_userns_clone), {OTHER_BACKEND}."


def for_failed_start(cause: str) -> str:
    """Returns the cure for a sandbox that failed its isolation test for a known reason, or ""."""
    if "seccomp" not in cause or "Device or resource busy" not in cause:
        return ""
    # The kernel allows a process only one seccomp listener, and redcode's tracer needs it.
    if "microsoft" in platform.release().lower():
        return (
            "WSL's mirrored networking holds the seccomp listener that redcode needs. "
            "Set networkingMode=nat in your .wslconfig, and run `wsl --shutdown`."
        )
    return "A program that started redcode holds the seccomp listener that redcode needs. Start redcode outside it."
