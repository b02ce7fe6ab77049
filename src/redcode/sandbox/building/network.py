"""What a build needs of the host to reach package registries, and how that is kept out of the image.

The files are in one folder that the image leaves out. The variables are build arguments, which no image keeps.
"""

import ipaddress
import os
import re
import ssl
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from redcode.errors import InputError
from redcode.sandbox.image import FILES, SUITE
from redcode.secrets.credentials import Strength, strength
from redcode.secrets.redaction import HIDDEN

FOLDER = "/.redcode-build"
DEBIAN_MIRROR = "REDCODE_DEBIAN_MIRROR"
PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_MIRRORS = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "GOPROXY"),
    *("npm_config_registry", "NPM_CONFIG_REGISTRY", "YARN_NPM_REGISTRY_SERVER"),
)
_CERTIFICATES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS"),
    *("GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "CONDA_SSL_VERIFY"),
)
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")
_BUNDLE = f"{FOLDER}/certificates.pem"
_FIXED = {
    "APT_CONFIG": f"{FOLDER}/apt.conf",
    "DEBIAN_FRONTEND": "noninteractive",
    # Download caches record where each file came from, and are of no use without a network.
    "PIP_NO_CACHE_DIR": "1",
    "UV_NO_CACHE": "1",
    "npm_config_cache": f"{FOLDER}/caches/npm",
}
_PIP_CONF = re.sub(r"(?m)^(?:no-index|no-build-isolation) .*\n", "", FILES["etc/pip.conf"])
"""Our image's, without what it says about having no network."""


class Network:
    """The host's proxies, mirrors and certificate authorities. No settings file is read, since those hold tokens."""

    def __init__(self) -> None:
        given = {name: os.environ.get(name) or os.environ.get(name.upper()) for name in PROXIES}
        # Some programs read only the lower case, and some only the upper.
        proxies = {spelt: value for name, value in given.items() if value for spelt in (name, name.upper())}
        self._own = proxies | {name: os.environ[name] for name in _MIRRORS if os.environ.get(name)}
        self._debian = os.environ.get(DEBIAN_MIRROR, "").strip()
        self._bundle = _certificates()
        self.variables = _FIXED | self._own | (dict.fromkeys(_CERTIFICATES, _BUNDLE) if self._bundle else {})
        self._credentials = sorted(set(self._logins()), key=len, reverse=True)
        self._private = [each.encode() for each in (*self._credentials, *dict.fromkeys(self._addresses()))]

    @property
    def names(self) -> list[str]:
        """The user's variables that the build can read."""
        return [*dict.fromkeys(map(str.upper, self._own)), *([DEBIAN_MIRROR] if self._debian else [])]

    def files(self) -> dict[str, bytes]:
        """Returns the contents of `FOLDER`. It has a `sources.list` only if the user has named a mirror."""
        sources = f"{self._debian}\n" if self._debian.startswith("deb ") else f"deb {self._debian} {SUITE} main\n"
        apt = f'Acquire::https::CaInfo "{_BUNDLE}";\n' if self._bundle else ""
        texts = {"apt.conf": apt, "pip.conf": _PIP_CONF} | ({"sources.list": sources} if self._debian else {})
        return {name: text.encode() for name, text in texts.items()} | {Path(_BUNDLE).name: self._bundle}

    def on_loopback(self) -> str:
        """Returns a variable that names a server which only the host itself can reach, or ""."""
        return next((name for name, _, host in self._servers() if _is_loopback(host)), "")

    def blanked(self, content: bytes) -> bytes:
        """Removes the host's certificates, credentials and addresses. An address keeps its length, for binary files."""
        if self._bundle:
            content = content.replace(self._bundle, b"")
        for text in self._private:
            if text in content:
                content = content.replace(text, re.sub(rb"[^\d./:@]", b"x", re.sub(rb"\d", b"0", text)))
        return content

    def without_credentials(self, text: str) -> str:
        for secret in self._credentials:
            text = text.replace(secret, HIDDEN)
        return text

    def _servers(self) -> Iterator[tuple[str, str, str]]:
        """Yields the variable, the part of the URL between its slashes, and the host of each proxy and mirror."""
        for name, value in (*self._own.items(), (DEBIAN_MIRROR, self._debian)):
            if name.lower() in PROXIES[:3] and "://" not in value:
                value = f"http://{value}"
            for place in re.findall(r"://([^/\s]+)", value.replace(",http", " http").replace("|http", " http")):
                try:
                    yield name.upper(), place, urlsplit(f"//{place}").hostname or ""
                except ValueError:
                    raise InputError(f"{name} is not a URL, and the build would use it. Correct or unset it.") from None

    def _logins(self) -> Iterator[str]:
        for login in filter(None, (place.rpartition("@")[0] for _, place, _ in self._servers())):
            yield f"{login}@"
            password = login.rpartition(":")[2]
            yield from (each for each in (password, unquote(password)) if strength(each) >= Strength.DISTINCT)

    def _addresses(self) -> Iterator[str]:
        for _, place, host in self._servers():
            if host and not _is_loopback(host):
                # A name without a dot may be an ordinary word, and a numeric address the start of another.
                server = place.rpartition("@")[2]
                yield from (host,) if "." in host and not host[-1].isdigit() else (f"//{server}", f"@{server}")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _certificates() -> bytes:
    """Returns every authority that the host trusts. Only certificates are taken, since such a file may hold a key."""
    files = [*map(os.environ.get, _CERTIFICATES), ssl.get_default_verify_paths().openssl_cafile, *_SYSTEM_BUNDLES]
    found: dict[bytes, None] = {}
    for file in dict.fromkeys(filter(None, files)):
        if os.path.isfile(file) and os.access(file, os.R_OK):
            found |= dict.fromkeys(_CERTIFICATE.findall(Path(file).read_bytes().replace(b"\r\n", b"\n")))
    # The first line keeps an image's own bundle from being taken for this one.
    return b"# For this build only.\n" + b"\n".join(found) + b"\n" if found else b""
