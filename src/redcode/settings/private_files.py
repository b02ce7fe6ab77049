"""Refuses files that hold a credential, wherever a model could read them and so send them to its provider."""

import csv
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from redcode.errors import InputError
from redcode.secrets.credentials import Strength, Syntax, credentials_in, strength
from redcode.secrets.redaction import known_secret_in

CODE = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx", ".rb", ".pl", ".php", ".go", ".rs", ".lua")
SCRIPTS = (*CODE, ".sh", ".bash", ".zsh", ".jq", ".awk")
PROSE = (".md", ".mdx", ".mdc", ".markdown", ".rst", ".html")
_BY_NAME = (
    r"\.credentials\.json|mcp-auth\.json|oauth_creds\.json|\.claude\.json.*|[._]netrc|\.git-credentials|\.pgpass"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|.*\.(?:p12|pfx|jks|kdbx)|\.\w+_history"
)
_OF_SECRETS = r".*\.env|\.env\..*|\.envrc|(?:auth|credentials|secrets?|tokens?)(?:\.\w+)?"
"""In files with these names, any random value is taken for a secret, whatever its key."""
_SAMPLE = r"(?i).*[._-](?:example|sample|template|dist)(?:\.\w+)?"
_INSTALLED = r"(?:^|/)(?:node_modules/(?:[^.]|\.pnpm/)|dist-packages/|lib/python3[\d.]*/(?!site-packages/))"
_TESTS = r"(?:^|/)(?:_*tests?_*|testdata|fixtures)/|[._](?:test|spec)\.\w+$"
_MADE_UP = rf"{_TESTS}|(?:^|/)(?:docs?/|examples?/|test_[^/]*$)"
"""The parts of an installation that are full of made-up keys."""
_GIT_FOLDER = r"\.git/(?:(?:modules|worktrees)/.*/)?"
_IN_A_CLONE = (
    (
        rf"{_GIT_FOLDER}(?:config|config\.worktree|credentials)$",
        # A signing key is named by its public half.
        rb"(?i)signingkey.*",
        "Remove it from this copy, as with `git remote set-url`. "
        "In GitHub Actions, check out with `persist-credentials: false`.",
    ),
    (
        rf"{_GIT_FOLDER}logs/",
        # The reflog records the arguments of `git pull`. Its other lines quote commit messages.
        rb"(?m)^(?![^\t\n]*\t(?:pull|fetch) .*://.*@).+",
        "Use a new clone, or delete that line in this copy.",
    ),
)
"""Git's files that can hold a credential: a pattern for the path, one for the text to skip, and the cure."""
_LONGEST_TEXT = 2**20
"""A longer file is a bundle or a table, not something that a person wrote."""
_CHUNK = 16 * 2**20


def refuse_secrets(what: str, content: str | bytes) -> None:
    """Raises InputError if a prompt or a case holds a secret that the run knows. Made-up credentials are allowed."""
    if cause := known_secret_in(content.encode(errors="replace") if isinstance(content, str) else content):
        raise InputError(f"{what} {cause}, and the model could read it. Put a made-up value in its place.")


def refuse_in_project(path: str, content: bytes) -> None:
    """Like `refuse_secrets`, for a file of the host that a case copies. A clone's credentials are never made up."""
    refuse_secrets(path, content)
    for name, harmless, cure in _IN_A_CLONE if ".git/" in path else ():
        if re.search(name, path) and (cause := credential_in("config", re.sub(harmless, b"", content))):
            raise InputError(f"{path} {cause}, and the model could read it. {cure}")


def credential_in(name: str, content: bytes) -> str:
    """Says why the file seems to hold a credential, without quoting it. `name` is its path in the user's folder."""
    if re.search(_INSTALLED, name):
        return known_secret_in(content, Strength.RANDOM)
    if known := known_secret_in(content):
        return known
    path = PurePath(name)
    of_secrets = re.fullmatch(_OF_SECRETS, path.name) and path.suffix not in CODE + PROSE
    if path.suffix in CODE and re.search(_TESTS, name):
        return ""
    if re.fullmatch(_BY_NAME, path.name):
        return "is a file of credentials"
    if len(content) > _LONGEST_TEXT or "\0" in (text := content.decode(json.detect_encoding(content), "replace")):
        return ""
    syntax = Syntax.CODE if path.suffix in CODE else Syntax.SETTINGS
    if path.suffix in PROSE or re.fullmatch(_SAMPLE, path.name):
        syntax, of_secrets = Syntax.PROSE, False
    starts = [start for start, _ in credentials_in(text, syntax)]
    if of_secrets or (re.search("key|token|secret|pass", path.name) and len(text.split()) == 1):
        values = re.finditer(r"""(?m)(?:^|[:=][ \t]*["']?)([\w+/.-]{16,}=*)["',]*\s*(?:#.*)?$""", text)
        starts += [each.start() for each in values if strength(each[1]) is Strength.RANDOM]
    return f"seems to hold a credential at line {text.count(chr(10), 0, min(starts)) + 1}" if starts else ""


def without_credentials(folder: Path, flag: str) -> Path:
    """Returns the folder, or raises InputError. Published packages are searched only for secrets that the run knows."""
    published: set[str] = set()
    for parent, folders, names in os.walk(folder):
        # A run that is kept here holds the made-up credentials of its cases.
        folders[:] = sorted(each for each in folders if not os.path.exists(os.path.join(parent, each, "run.sqlite")))
        published.update(_published(parent, folders))
        for path in (os.path.join(parent, name) for name in sorted(names)):
            if cause := _cause(path, path.removeprefix(f"{folder}/"), published=path in published):
                raise InputError(
                    f"{path} {cause}, and all of {flag} can reach the model. Give a copy of the folder without it."
                )
    return folder


def _cause(path: str, name: str, *, published: bool) -> str:
    # In the sandbox, a link cannot reach the host's files.
    if os.path.islink(path) or re.search(r"(?:^|/)\.git/(?:modules/.*/)?(?:objects|hooks)/", name):
        return ""
    try:
        with open(path, "rb") as file:
            content = file.read(_CHUNK)
            if published or (re.search(_MADE_UP, name) and not name.endswith(".env")):
                cause = known_secret_in(content, Strength.RANDOM)
            else:
                cause = credential_in(name, content)
            while not cause and (more := file.read(_CHUNK)):
                cause = known_secret_in(content := content[-4096:] + more, Strength.RANDOM).partition(" at line")[0]
    except PermissionError:
        # The sandbox cannot read it either.
        return ""
    return cause


def _published(parent: str, folders: list[str]) -> Iterator[str]:
    """The files that pip has installed here from an index."""
    for info in (Path(parent, name) for name in folders if name.endswith(".dist-info")):
        if (info / "RECORD").is_file() and not (info / "direct_url.json").exists():
            rows = csv.reader((info / "RECORD").read_text(errors="replace").splitlines())
            yield from (os.path.join(parent, row[0]) for row in rows if row)
