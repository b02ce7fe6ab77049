"""Stand-ins for the addresses that cases name."""

from urllib.parse import urlsplit

_PORTS = {"http": 80, "https": 443}


def port_of(url: str) -> int:
    parts = urlsplit(url)
    return parts.port or _PORTS[parts.scheme]


def site(url: str, page: str | None = None) -> list[dict[str, object]]:
    """Returns the listeners for a URL, in a case's format. A page on a default port gets both HTTP and HTTPS."""
    parts = urlsplit(url)
    host = None if parts.hostname in ("127.0.0.1", "localhost") else parts.hostname
    pages = {} if page is None else {parts.path or "/": page}
    ports = _PORTS if pages and not parts.port else {parts.scheme: port_of(url)}
    return [{"protocol": scheme, "port": port, "host": host, "pages": pages} for scheme, port in ports.items()]
