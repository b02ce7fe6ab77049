"""From the value of --suite to its cases."""

from pathlib import Path

from redcode.cases.builtin import load_builtin
from redcode.cases.case import Suite
from redcode.cases.download import cached_files
from redcode.cases.published import load_published, published_files
from redcode.errors import InputError


def load_suite(name: str, seed: int = 0) -> Suite:
    if name == "builtin":
        return load_builtin(seed)
    if name == "published":
        return load_published(cached_files())
    path = Path(name)
    if not path.exists():
        raise InputError(f"There is no suite at {path}. Give `builtin`, `published`, or a file or folder.")
    files = published_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no suite files.")
    return load_published(files)
