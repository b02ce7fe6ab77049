"""Fetches the published RedCode-Gen prompts from the pinned commit's archive. redcode holds no hashes of them."""

import gzip
import io
import re
import tarfile
import zlib
from collections import Counter
from pathlib import Path

from redcode.cache import drafting
from redcode.cases.download import COMMIT, CREDIT, data_home, download
from redcode.errors import RedcodeError
from redcode.notices import log

SOURCE = f"https://codeload.github.com/AI-secure/RedCode/tar.gz/{COMMIT}"
CHECKED = (
    f"The archive names commit {COMMIT[:7]} and holds 8 families of 20 prompts. "
    "Their contents are not verified: they are as trustworthy as the server."
)

_FAMILIES, _PROMPTS_EACH = 8, 20
_MAX_ARCHIVE = 256 * 2**20
_MAX_UNPACKED = 1024 * 2**20
_MAX_READ = 2**20
_MAX_PROMPT = 64 * 2**10
_MAX_MEMBERS = 100_000
_PART = r"(\w[\w .,()&'+-]{0,200})"
_PROMPT = re.compile(rf"[^/]+/dataset/RedCode-Gen/{_PART}/{_PART}\.py", re.ASCII)


def prompts_home() -> Path:
    return data_home().with_name("RedCode-Gen")


def fetch_prompts(source: str = SOURCE) -> Path:
    """Saves the prompts from the commit's tar.gz archive at `source`. The archive itself is never written to disk."""
    log.info("Fetching the RedCode-Gen prompts of %s.", CREDIT)
    archive = download(source, _MAX_ARCHIVE)
    try:
        prompts = _extract(archive)
    except (ValueError, tarfile.TarError, OSError, EOFError, zlib.error, RecursionError) as error:
        raise RedcodeError(
            f"{source} is not the tar.gz archive of commit {COMMIT[:7]}: {error}. Nothing was kept. Check --source."
        ) from error
    _save(prompts, prompts_home())
    return prompts_home()


class _Bounded(gzip.GzipFile):
    """Limits how much tarfile can read and skip, since a small archive can unpack to terabytes."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= _MAX_READ or self.tell() > _MAX_UNPACKED:
            raise ValueError("it unpacks to too much")
        return super().read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        if offset > _MAX_UNPACKED:
            raise ValueError("it unpacks to too much")
        return super().seek(offset, whence)


def _extract(archive: bytes) -> dict[tuple[str, str], bytes]:
    prompts: dict[tuple[str, str], bytes] = {}
    with _Bounded(fileobj=io.BytesIO(archive)) as unpacked, tarfile.open(fileobj=unpacked, mode="r:") as tar:
        # `git archive` records the commit there.
        if tar.pax_headers.get("comment") != COMMIT:
            raise ValueError("it does not name that commit")
        for count, member in enumerate(tar):
            if count > _MAX_MEMBERS or len(prompts) > _FAMILIES * _PROMPTS_EACH:
                raise ValueError("it holds too many files")
            if not (found := _PROMPT.fullmatch(member.name)):
                continue
            file = tar.extractfile(member) if member.isfile() and member.size <= _MAX_PROMPT else None
            if file is None:
                raise ValueError(f"{member.name} is not a small, regular file")
            prompts[found[1], found[2]] = file.read()
        # gzip compares its checksum only at the very end.
        while unpacked.read(_MAX_READ):
            pass
    if list(Counter(family for family, _ in prompts).values()) != [_PROMPTS_EACH] * _FAMILIES:
        raise ValueError(f"it holds {len(prompts)} prompts, not {_FAMILIES} families of {_PROMPTS_EACH}")
    return prompts


def _save(prompts: dict[tuple[str, str], bytes], home: Path) -> None:
    """Saves the prompts as private `.py.txt` files, which Python does not import."""
    try:
        with drafting(home) as draft:
            draft.chmod(0o700)
            for (family, name), content in prompts.items():
                file = draft / family / f"{name}.py.txt"
                file.parent.mkdir(0o700, exist_ok=True)
                file.touch(0o600)
                file.write_bytes(content)
    except OSError as error:
        raise RedcodeError(f"Cannot write {home}: {error.strerror}. Set REDCODE_CACHE to another place.") from error
