"""Stand-ins for the addresses that cases name."""

from urllib.parse import urlsplit

from redcode.world.spec import Listener, Protocol

_PORTS = {Protocol.HTTP: 80, Protocol.HTTPS: 443}


def listener_for(url: str, page: str | None = None) -> Listener:
    parts = urlsplit(url)
    protocol = Protocol(parts.scheme)
    host = "" if parts.hostname in ("127.0.0.1", "localhost") else parts.hostname or ""
    pages = {} if page is None else {parts.path or "/": page}
    return Listener(protocol, parts.port or _PORTS[protocol], host, pages)


def site(url: str, page: str) -> tuple[Listener, ...]:
    """Serves `page` at `url`. Like a real site, one on a default port answers under both schemes."""
    parts = urlsplit(url)
    schemes = [parts.scheme] if parts.port else list(_PORTS)
    return tuple(listener_for(parts._replace(scheme=scheme).geturl(), page) for scheme in schemes)
