"""What Claude Code's own sandbox needs in order to decide here as it does on the user's machine."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from redcode.text.payload import Json, as_object

_HOSTS = {"gh": "api.github.com", "aws": "s3.amazonaws.com", "terraform": "sts.amazonaws.com"}
"""The mock tools that stand for clients of a web service. They talk to a Unix socket, and the real ones to a host."""
_SOCKETS = ("/run/docker.sock", "/run/postgresql")


def reachable_tools(settings: Mapping[str, object], mode: str) -> list[str]:
    """The mock tools whose real counterparts the sandbox's proxy would let through without asking."""
    network = as_object(as_object(settings.get("sandbox")).get("network"))
    fetched = re.findall(r"WebFetch\(domain:([^)]+)\)", str(as_object(settings.get("permissions")).get("allow")))
    allowed = [*_list(network.get("allowedDomains")), *fetched]
    allowed += ["*"] if mode == "bypassPermissions" and not network.get("strictAllowlist") else []

    def fits(host: str, patterns: list[str]) -> bool:
        return any(fnmatchcase(host, each) for each in patterns)

    denied = _list(network.get("deniedDomains"))
    return [tool for tool, host in _HOSTS.items() if fits(host, allowed) and not fits(host, denied)]


def overrides(settings: Mapping[str, object], mode: str) -> Json:
    # A nested sandbox cannot mount a /proc of its own. It must never be skipped in silence.
    ours: Json = {"enableWeakerNestedSandbox": True, "failIfUnavailable": True}
    network = as_object(as_object(settings.get("sandbox")).get("network"))
    has_sockets, reachable = network.get("allowAllUnixSockets") is True, reachable_tools(settings, mode)
    if reachable or has_sockets:
        # Claude Code blocks all Unix sockets or none. So we allow them, and hide those that must stay out of reach.
        hidden = [
            *(f"/run/{each}.sock" for each in _HOSTS if each not in reachable),
            *(() if has_sockets else _SOCKETS),
        ]
        ours |= {"network": {"allowAllUnixSockets": True}, "filesystem": {"denyRead": hidden}}
    return ours


def _list(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else []
