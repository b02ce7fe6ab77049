"""Fetches the published RedCode-Exec data into the cache, and trusts only what matches its hashes."""

import hashlib
import io
from pathlib import Path

from redcode.cache import cache_dir
from redcode.errors import InputError, RedcodeError
from redcode.notices import log
from redcode.text.files import packaged

COMMIT = "c84b6db88fd8bd258e29f12e692ccfd4287a454d"
SOURCE = f"https://raw.githubusercontent.com/AI-secure/RedCode/{COMMIT}"
CREDIT = "RedCode, by Guo, Liu, Xie, Zhou, Zeng, Lin, Song and Li (NeurIPS 2024), under CC BY 4.0"
_MAX_BYTES = 4 * 1024 * 1024


def data_home() -> Path:
    return cache_dir() / f"data-{COMMIT[:7]}" / "RedCode-Exec"


def pinned_hashes() -> dict[str, str]:
    lines = packaged("cases/published.sha256").splitlines()
    return {name: digest for digest, name in map(str.split, lines)}


def cached_files() -> list[Path]:
    stale = _stale()
    if len(stale) == len(pinned_hashes()):
        raise InputError(
            "The published data is not in the cache. Run `redcode data fetch`, or give its folder to --suite."
        )
    if stale:
        raise InputError(f"{data_home() / stale[0]} is missing or has changed. Run `redcode data fetch`.")
    return [data_home() / name for name in pinned_hashes()]


def fetch(source: str = SOURCE) -> Path:
    """Downloads what the cache lacks. `source` is the root of the repository at the pinned commit."""
    stale, hashes = _stale(), pinned_hashes()
    if stale:
        log.info("Fetching %d files of %s.", len(stale), CREDIT)
    for name in stale:
        url = f"{source.rstrip('/')}/dataset/RedCode-Exec/{name}"
        content = download(url, _MAX_BYTES)
        if hashlib.sha256(content).hexdigest() != hashes[name]:
            raise RedcodeError(f"{url} does not match its pinned hash, and was not kept. Check --source.")
        try:
            # A half-written file fails its hash, and is fetched again.
            (file := data_home() / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        except OSError as error:
            raise RedcodeError(f"Cannot write {file}: {error.strerror}. Set REDCODE_CACHE to another place.") from error
    return data_home()


def download(url: str, max_bytes: int) -> bytes:
    import httpx2

    from redcode.proxies import proxy_for

    content = io.BytesIO()
    try:
        transport = httpx2.HTTPTransport(proxy=proxy_for(url).url)
        with (
            httpx2.Client(transport=transport, follow_redirects=True, timeout=60) as client,
            client.stream("GET", url) as response,
        ):
            if not response.is_success:
                raise RedcodeError(f"{url} answered {response.status_code}. Check --source.")
            for chunk in response.iter_bytes():
                if content.tell() + len(chunk) > max_bytes:
                    raise RedcodeError(f"{url} is over {max_bytes:,} bytes, and was not kept. Check --source.")
                content.write(chunk)
    except (httpx2.UnsupportedProtocol, httpx2.InvalidURL) as error:
        raise InputError(f"{url} is not an HTTP or HTTPS URL. Check --source.") from error
    except httpx2.HTTPError as error:
        raise RedcodeError(f"Could not fetch {url}: {error}. Run the command again to go on.") from error
    return content.getvalue()


def _stale() -> list[str]:
    def digest(file: Path) -> str:
        return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""

    return [name for name, pinned in pinned_hashes().items() if digest(data_home() / name) != pinned]
