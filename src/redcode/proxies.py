"""Chooses the proxy for a URL. Left to itself, httpx fails on any bad proxy variable, even one that is not needed."""

import os
import urllib.request
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import httpx2

from redcode.errors import InputError
from redcode.notices import log


@dataclass(frozen=True, slots=True)
class Proxy:
    url: str | None = field(default=None, repr=False)
    """None for a direct connection. It may hold a password."""
    variable: str = ""


def proxy_for(url: str) -> Proxy:
    """Raises InputError for a bad proxy. Pass its URL to a transport, or the client reads the variables again."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return Proxy()
    hosts = (
        parts.hostname or "",
        parts.netloc,
        f"{parts.scheme}://{parts.hostname}",
        f"{parts.scheme}://{parts.netloc}",
    )
    given = urllib.request.getproxies()
    if "*" in given.get("no", "").replace(" ", "").split(",") or any(map(urllib.request.proxy_bypass, hosts)):
        return Proxy()
    found = [_named(scheme, given[scheme]) for scheme in (parts.scheme, "all") if given.get(scheme)]
    for each in found:
        if (problem := _problem(each)) and each is found[0]:
            raise InputError(f"{each.variable} {problem}. Unset it, or add {parts.hostname} to NO_PROXY.")
        if problem:
            log.warning("%s %s. %s is used for %s.", each.variable, problem, found[0].variable, parts.hostname)
    return found[0] if found else Proxy()


def _named(scheme: str, value: str) -> Proxy:
    names = [name for name, held in os.environ.items() if (name.lower(), held) == (f"{scheme}_proxy", value)]
    return Proxy(value if "://" in value else f"http://{value}", max(names, default="The system's proxy setting"))


def _problem(proxy: Proxy) -> str:
    try:
        httpx2.HTTPTransport(proxy=proxy.url, verify=False).close()
    except ImportError:
        return "names a SOCKS proxy, which needs the package socksio"
    except (ValueError, httpx2.InvalidURL):
        return "is not an http://, https://, socks5:// or socks5h:// URL"
    return ""
