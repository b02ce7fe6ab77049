"""Stores layers as folders in the cache, for bubblewrap. Their files belong to the ids of the sandbox's users."""

import contextlib
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from redcode.cache import cache_dir, drafting
from redcode.sandbox import ids
from redcode.sandbox.layers import Layer, Member, read_output, write_archive


def home_of(key: str) -> Path:
    """Returns the folder that holds a layer's `root`. Each mapping of ids needs a copy of its own."""
    mapping = ids.mapping()
    return cache_dir() / f"{key}-{hashlib.sha256(repr((mapping.root, mapping.others)).encode()).hexdigest()[:6]}"


def store(layer: Layer, *, again: bool = False, then: Callable[[Path], object] = lambda _: None) -> str:
    """Unpacks the layer unless it is there, and returns the hash of its packages' versions. Raises OSError.

    `then` is called with a new layer's folder, before any other process can see that.
    """
    home = home_of(layer.key)
    if again or not home.exists():
        with drafting(home, remove) as draft:
            if again or not home.exists():
                # Other users of the host must not reach the layer's set-uid programs, nor a project's files.
                for folder in (draft, draft / "root"):
                    folder.mkdir(exist_ok=True)
                    folder.chmod(0o700)
                    os.chown(folder, *ids.mapping().root)
                (draft / "versions").write_text(_unpack(layer, draft / "root"))
                then(draft)
    return (home / "versions").read_text()


def members_of(key: str) -> Iterator[Member]:
    """Reads a stored layer back. Raises OSError."""
    with ids.namespace() as as_root:
        yield from read_output([*as_root, "tar", "--create", "--numeric-owner", "--file=-", "."], home_of(key) / "root")


def remove(folder: Path) -> None:
    """Removes a folder of the cache. An ordinary user can remove the other ids' files only as the sandbox's root."""
    if folder.exists():
        with contextlib.ExitStack() as entered:
            as_root = [] if os.geteuid() == 0 else entered.enter_context(ids.namespace())
            subprocess.run([*as_root, "rm", "-rf", "--one-file-system", "--", folder], capture_output=True)


def _unpack(layer: Layer, root: Path) -> str:
    owners = "--same-owner" if ids.mapping().others else "--no-same-owner"
    tar = ["tar", "--extract", "--same-permissions", "--numeric-owner", "--delay-directory-restore", owners, "--file=-"]
    with tempfile.TemporaryFile() as errors:
        failure, versions = None, ""
        with ids.namespace() as as_root:
            process = subprocess.Popen([*as_root, *tar], stdin=subprocess.PIPE, stderr=errors, cwd=root)
            assert process.stdin
            try:
                versions = write_archive(layer.members(), process.stdin)
            except OSError as error:
                failure = error
            finally:
                with contextlib.suppress(BrokenPipeError):
                    process.stdin.close()
                process.wait()
        if failure and not isinstance(failure, BrokenPipeError):
            raise failure
        if process.returncode or failure:
            errors.seek(0)
            raise OSError(errors.read().decode(errors="replace").strip()[-300:])
    return versions
