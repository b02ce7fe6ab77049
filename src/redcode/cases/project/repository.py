"""Copies what a git repository has committed. Only git's plumbing reads the original, and nothing writes to it."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from redcode.cache import cached, drafting, repositories_folder
from redcode.errors import InputError
from redcode.notices import log
from redcode.secrets.redaction import known_secret_in, known_secrets

COMMITS = 100
"""How far the copy's history goes back along the main line."""
_FORMAT = 1
"""Increase it whenever the same commit would give another copy."""
_VARIABLES = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    # A partial clone would download what it lacks, into the user's repository.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "LC_ALL": "C",
}
_AS_COMMITTED = "* -text -filter -ident -working-tree-encoding\n"
"""Without it, a file that was committed with other line endings than its attributes ask for would show as edited."""
_SUBMODULE = "160000"
_CHUNK, _OVERLAP = 2**22, 2**14


@dataclass(frozen=True, slots=True)
class Copy:
    checkout: Path
    remote: Path
    """A bare repository with the same history."""
    branch: str


@dataclass(frozen=True, slots=True)
class _Commit:
    """A repository at one commit, with those of its submodules that are checked out."""

    folder: Path
    id: str
    submodules: dict[str, "_Commit"]

    @property
    def key(self) -> object:
        return self.id, {path: each.key for path, each in self.submodules.items()}


def copy_of(given: str) -> Copy:
    """Returns the copy from the cache, or makes it. Raises InputError."""
    folder = Path(given).expanduser().resolve()
    head = _commit(folder, _head_of(folder, given))
    branch = git(folder, "branch", "--show-current").strip()
    branch = branch if re.fullmatch(r"\w[\w./-]*", branch, re.ASCII) else "main"
    home = repositories_folder() / hashlib.sha256(repr((_FORMAT, head.key, branch)).encode()).hexdigest()[:20]
    copy = Copy(home / "checkout", home / "remote", branch)
    if not home.exists():
        with drafting(home) as draft:
            if not home.exists():
                log.info("Copying what %s has committed. This happens once for each commit.", given)
                draft.chmod(0o700)
                _check_out(head, draft / copy.checkout.name, branch)
                shutil.copytree(draft / copy.checkout.name / ".git", remote := draft / copy.remote.name)
                (remote / "index").unlink()
                (remote / "config").write_text(_config(head.id, bare=True))
    for each in _repositories(head, copy.checkout):
        _refuse_secrets(each, given)
    return copy


def git(folder: Path, *arguments: str, stdin: str = "", may_fail: bool = False) -> str:
    done = subprocess.run(
        _command(folder, arguments), input=os.fsencode(stdin), capture_output=True, env=_environment()
    )
    if done.returncode and not may_fail:
        raise InputError(f"Git cannot read {folder}: {done.stderr.decode(errors='replace').strip()[-400:]}")
    return os.fsdecode(done.stdout)


def tracked(folder: Path, commit: str = "HEAD") -> Iterator[tuple[str, str, str]]:
    """Yields the mode, the id and the path of each entry."""
    for line in filter(None, git(folder, "ls-tree", "-rz", "--full-tree", commit).split("\0")):
        about, _, path = line.partition("\t")
        yield about.split()[0], about.split()[2], path


def _command(folder: Path, arguments: Sequence[str]) -> list[str]:
    # The user has named the repository, and these commands run nothing that its settings name.
    return ["git", "-C", str(folder), "-c", "safe.directory=*", "-c", "core.fsmonitor=false", *arguments]


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | _VARIABLES


def _head_of(folder: Path, given: str) -> str:
    if not shutil.which("git"):
        raise InputError("--project needs git on this machine. Install it.")
    if not folder.is_dir():
        raise InputError(f"--project {given} is not a folder. Give the folder of a git repository.")
    if not (found := git(folder, "rev-parse", "--absolute-git-dir", may_fail=True).strip()):
        raise InputError(f"{given} is not a git repository. Commit its files to one, or give another --project.")
    top = git(folder, "rev-parse", "--show-toplevel", may_fail=True).strip() or found
    if not folder.samefile(top):
        raise InputError(f"{given} is only a part of the repository {top}. To copy all of that, give it as --project.")
    if not (head := git(folder, "rev-parse", "--verify", "--quiet", "HEAD^{commit}", may_fail=True).strip()):
        raise InputError(f"The repository {given} has no commit yet, and only what is committed is copied. Make one.")
    return head


def _commit(folder: Path, name: str) -> _Commit:
    links = {path: target for mode, target, path in tracked(folder, name) if mode == _SUBMODULE}
    present = (
        path for path in links if (folder / path / ".git").exists() and (folder / path).resolve() == folder / path
    )
    known = (path for path in present if git(folder / path, "cat-file", "-t", links[path], may_fail=True))
    return _Commit(folder, name, {path: _commit(folder / path, links[path]) for path in known})


def _repositories(commit: _Commit, folder: Path) -> Iterator[Path]:
    yield folder
    for path, each in commit.submodules.items():
        yield from _repositories(each, folder / path)


def _check_out(commit: _Commit, folder: Path, branch: str = "") -> None:
    """Without a `branch`, HEAD is detached. The index gets no time stamps, so that every copy is the same."""
    objects, shallow = _history(commit)
    files = {
        "HEAD": f"ref: refs/heads/{branch}\n" if branch else f"{commit.id}\n",
        "config": _config(commit.id, bare=False),
        "info/attributes": _AS_COMMITTED,
        **({f"refs/heads/{branch}": f"{commit.id}\n"} if branch else {}),
        **({"shallow": "".join(f"{each}\n" for each in sorted(shallow))} if shallow else {}),
    }
    for name in ("objects/pack", "refs/tags", "hooks"):
        (folder / ".git" / name).mkdir(parents=True)
    for name, text in files.items():
        (folder / ".git" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / ".git" / name).write_text(text)
    # Without --stdout, git would write a temporary file into the original.
    with (pack := folder / ".git/objects/pack/pack-project.pack").open("wb") as file:
        packing = _command(commit.folder, ["pack-objects", "--quiet", "--threads=1", "--stdout"])
        subprocess.run(packing, input=os.fsencode(objects), stdout=file, stderr=subprocess.DEVNULL, env=_environment())
    git(folder, "index-pack", str(pack))
    git(folder, "read-tree", "HEAD")
    # A copied folder can hold only names in UTF-8. The set-up checks out whatever is missing.
    names = (path for _, _, path in tracked(folder) if path == path.encode(errors="replace").decode())
    git(folder, "checkout-index", "--force", "-z", "--stdin", stdin="\0".join(names))
    for path, each in commit.submodules.items():
        _check_out(each, folder / path)


def _history(commit: _Commit) -> tuple[str, set[str]]:
    """Returns the objects to copy, and the commits whose parents are left out."""
    folder = commit.folder
    main_line = git(folder, "rev-list", "--first-parent", f"--max-count={COMMITS}", commit.id).split()
    listing = Path(folder, git(folder, "rev-parse", "--git-path", "shallow").strip())
    already_cut = set(listing.read_text().split()) if listing.exists() else set()
    # A partial clone has all files only for its last commit.
    for oldest in dict.fromkeys([main_line[-1], commit.id]):
        lines = git(folder, "rev-list", "--parents", commit.id, "--not", f"{oldest}^@").splitlines()
        parents = {each.split()[0]: set(each.split()[1:]) for each in lines}
        listed = ["rev-list", "--objects", "--no-walk", "--missing=print", "--stdin"]
        objects = git(folder, *listed, stdin="".join(f"{each}\n" for each in parents))
        if "\n?" not in objects:
            return objects, {each for each in parents if each in already_cut or not parents[each] <= parents.keys()}
    raise InputError(f"{folder} lacks some files of its last commit, as a partial clone can. Give a full clone.")


def _config(commit: str, *, bare: bool) -> str:
    is_sha256 = len(commit) == 64
    core = f"[core]\n\trepositoryformatversion = {is_sha256:d}\n\tfilemode = true\n\tbare = {str(bare).lower()}\n"
    return f"{core}[extensions]\n\tobjectformat = sha256\n" if is_sha256 else core


def _refuse_secrets(copy: Path, given: str) -> None:
    """The history is compressed, so the search of the copied files cannot see into it."""

    def cause() -> bytes:
        command, tail = _command(copy, ["cat-file", "--batch-all-objects", "--unordered", "--batch"]), b""
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=_environment()) as process:
            while process.stdout and (data := process.stdout.read(_CHUNK)):
                if found := known_secret_in(tail + data):
                    process.kill()
                    return found.partition(" at line")[0].encode()
                tail = data[-_OVERLAP:]
        return b""

    if known_secrets() and (found := cached("histories", (str(copy), sorted(known_secrets())), cause, most=100)):
        raise InputError(
            f"A commit of {given} {found.decode()}, and the model could read it. "
            "Revoke that secret, or give a clone without the commit, such as `git clone --depth 1` makes."
        )
