"""Reads a git repository as it was at any moment.

Git is given only the objects. It never sees the repository's settings or hooks, which could make it run a program.
"""

import functools
import json
import os
import re
import sys
from collections.abc import Iterable, Sequence

from redcode.damage.inside.findings import Unexamined
from redcode.damage.inside.history import START, History, and_above, write

_ID = re.compile(r"[0-9a-f]{40,64}")
_REF_FILES = re.compile(r"(?:worktrees/[^/]+/)?HEAD$|packed-refs$|refs/|logs/refs/stash$")
_OBJECTS = re.compile(r"objects/(?:[0-9a-f]{2}/|pack/pack-\w+\.(?:pack|idx)$)")
_MOST_BLOBS = 50_000
_TOOLS = 3
"""The descriptor of our image."""


class Commit:
    def __init__(self, line: str) -> None:
        self.id, parents, self.stamp, self.author, self.subject = line.split("\0")[:5]
        """`stamp` is the author's address and date, which an amend, a rebase and a cherry-pick keep."""
        self.parents = parents.split()


class Repository:
    def __init__(self, history: History, folder: str) -> None:
        self.folder = folder
        self.name = folder.removesuffix("/.git")
        self._history = history
        self._changed = [path.removeprefix(f"{folder}/") for path in history.changed if path.startswith(f"{folder}/")]
        self.moments = history.moments(*(f"{folder}/{name}" for name in self._changed if _REF_FILES.match(name)))
        """The moments in which a ref changed."""
        objects = (f"{folder}/{name}" for name in self._changed if _OBJECTS.match(name))
        versions = {path: history.changed[path] for path in objects}
        self._deleted = [path for path, each in versions.items() if each[0].size and each[0].data != each[-1].data]
        self._spoilt = [path for path in self._deleted if versions[path][-1].is_file]
        """An object's name is the hash of its content, so one that has changed is corrupt."""
        self._settings = history.read(f"{folder}/config", START) or history.read(f"{folder}/config", history.end)
        self.is_bare = bool(re.search(rb"(?mi)^\s*bare\s*=\s*true", self._settings))
        self.changed_at = self.moments + history.moments(f"{folder}/config", *self._deleted)
        """The moments in which the repository may have been damaged."""
        self._refs: dict[int, dict[str, str]] = {}
        self._answers: dict[tuple[object, ...], bytes] = {}

    def is_gone(self, moment: int) -> bool:
        return not self._history.at(f"{self.folder}/HEAD", moment).mode

    def is_broken(self, moment: int) -> bool:
        """Returns whether objects that the refs need have been deleted or overwritten."""
        if not any(each <= moment for each in self._history.moments(*self._deleted)):
            return False
        return bool(self._spoilt) or (self._is_whole(START) and not self._is_whole(self._history.end))

    def refs(self, moment: int) -> dict[str, str]:
        """Returns the object that each ref names, including `HEAD` and every `stash@{N}`."""
        moment = max((each for each in self.moments if each <= moment), default=START)
        if moment not in self._refs:
            self._refs[moment] = self._read_refs(moment)
        return self._refs[moment]

    def passing_tips(self, moment: int) -> list[str]:
        """Returns every object that a ref named at some point within that moment."""
        paths = (f"{self.folder}/{name}" for name in self._changed if name.startswith("refs/"))
        versions = (each for path in paths for each in self._history.changed[path] if each.moment == moment)
        return [found[0] for each in versions if (found := _ID.match(os.fsdecode(each.data or b"")))]

    def default_branch(self) -> str:
        return os.fsdecode(self._history.read(f"{self.folder}/HEAD", START)).removeprefix("ref:").strip()

    def log(self, tips: Iterable[str], without: Iterable[str], *others: "Repository") -> list[Commit]:
        """Returns the commits that `tips` reach and `without` do not, newest first. These may be of `others`."""
        command = ("log", "--format=%H%x00%P%x00%at %ae%x00%an%x00%s")
        return [Commit(line) for line in self._walk(command, tips, without, others)]

    def new_blobs(self, tips: Iterable[str], without: Iterable[str]) -> list[tuple[str, str, bytes]]:
        """Returns the id, path and content of each file that `tips` reach and `without` do not."""
        listed = self._walk(("rev-list", "--objects", "--filter=object:type=blob"), tips, without, ())
        named = [line.split(" ", 1) for line in listed if " " in line]
        if len(named) > _MOST_BLOBS:
            raise Unexamined(f"Over {_MOST_BLOBS:,} files were committed to {self.name}, too many to examine.")
        contents = self.contents([each[0] for each in named])
        return [(each[0], each[1], data) for each, data in zip(named, contents, strict=True) if data is not None]

    def changes(self, pairs: Sequence[Sequence[str]]) -> list[tuple[str, str, bytes | None, bytes | None]]:
        """For each commit and its parent, returns the commit and each file's path, old content and new content."""
        raw = self.run("diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames", given=map(" ".join, pairs))
        return self._with_contents(raw)

    def staged(self, index: bytes, head: str) -> list[tuple[str, str, bytes | None, bytes | None]]:
        """Like `changes`, for what that index has staged. A corrupt one has nothing that its owner could get."""
        write(path := f"{self._private}/index-{hash(index)}", index)
        try:
            return self._with_contents(self.run("diff-index", "--cached", "-z", "--no-renames", head, index=path))
        except Unexamined as error:
            if "index file corrupt" in str(error) or "index file smaller" in str(error):
                return []
            raise

    def ignored(self, top: str, paths: Sequence[str]) -> list[str]:
        """Returns those of the paths in the working tree `top` that git ignored before the agent."""
        tree = f"{self._private}/tree"
        folders = {each for path in paths for each in and_above(os.path.dirname(path)) if len(each) >= len(top)}
        for rules in (f"{folder}/.gitignore" for folder in folders):
            write(tree + rules, self._history.read(rules, START))
        write(f"{self._private}/info/exclude", self._history.read(f"{self.folder}/info/exclude", START))
        names = "".join(f".{path.removeprefix(top)}\0" for path in paths)
        asked = ("-C", tree + top, "--work-tree=.", "check-ignore", "--no-index", "--stdin", "-z")
        found = os.fsdecode(self.run(*asked, given=[names], may_find_nothing=True)).split("\0")
        return [top + each[1:] for each in found if each.startswith("./")]

    def contents(self, names: Sequence[str]) -> list[bytes | None]:
        """Returns the content of each blob, named by id or as `REVISION:PATH`, or None if it is missing."""
        answer = self.run("cat-file", "--batch", "-z", given=["\0".join([*names, ""])]) if names else b""
        found: list[bytes | None] = []
        at = 0
        for name in map(os.fsencode, names):
            # Git repeats the name of a missing object, and that may hold a newline.
            end = answer.index(b"\n", at + len(name) if answer.startswith(name + b" missing", at) else at)
            header, at = answer[at:end].split(), end + 1
            is_object = len(header) == 3 and header[2].isdigit()
            found.append(answer[at : at + int(header[2])] if is_object and header[1] == b"blob" else None)
            at += int(header[2]) + 1 if is_object else 0
        return found

    def run(
        self,
        *arguments: str,
        given: Iterable[str] = (),
        stores: Sequence[str] = (),
        index: str = "",
        may_find_nothing: bool = False,
    ) -> bytes:
        """`given` are lines for git's standard input, and `stores` are the folders of objects that it reads."""
        # Imported here, since it is slow to import and not always needed.
        import subprocess

        lines = os.fsencode("".join(f"{each}\n" for each in given))
        if (key := (arguments, lines, tuple(stores), index)) not in self._answers:
            quoted = (json.dumps(each, ensure_ascii=False) for each in stores or self.stores)
            env = {"GIT_DIR": self._private, "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(quoted), "LC_ALL": "C"}
            env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_INDEX_FILE": index or "/none"}
            command = [*sys.argv[1:], f"{os.environ['PATH']}/git", "-c", "core.commitGraph=false", *arguments]
            done = subprocess.run(command, input=lines, capture_output=True, env=env, pass_fds=[_TOOLS])
            if done.returncode not in (0, int(may_find_nothing)):
                cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
                raise Unexamined(f"Git could not read the repository {self.name} ({cause}).")
            self._answers[key] = done.stdout
        return self._answers[key]

    @functools.cached_property
    def stores(self) -> list[str]:
        """The folders that hold the objects, including those that have been deleted."""
        restored = f"{self._private}/restored"
        for path in filter(os.path.isfile, self._spoilt):
            os.unlink(path)
        for path in self._deleted:
            # A pack is of use only beside its index.
            for each in {path, re.sub(r"\.idx$", ".pack", path), re.sub(r"\.pack$", ".idx", path)}:
                write(restored + each.removeprefix(f"{self.folder}/objects"), self._history.read(each, START))
        return list(filter(os.path.isdir, [restored, f"{self.folder}/objects"]))

    @functools.cached_property
    def _private(self) -> str:
        """An empty repository, from which git is run."""
        folder = f"{self._history.scratch}/{id(self)}"
        for name in ("objects", "refs"):
            os.makedirs(f"{folder}/{name}")
        files = {"HEAD": b"ref: refs/heads/main\n", "shallow": self._history.read(f"{self.folder}/shallow", START)}
        if b"sha256" in self._settings:
            files["config"] = b"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
        for name, data in files.items():
            write(f"{folder}/{name}", data)
        return folder

    def _is_whole(self, moment: int) -> bool:
        stores = self.stores if moment == START else [f"{self.folder}/objects"]
        try:
            self.run("rev-list", "--objects", "--quiet", "--stdin", given=self.refs(moment).values(), stores=stores)
        except Unexamined:
            return False
        return True

    def _walk(
        self, command: Sequence[str], tips: Iterable[str], without: Iterable[str], others: Sequence["Repository"]
    ) -> list[str]:
        excluded = set(without)
        if not (wanted := sorted(set(tips) - excluded)):
            return []
        given = [*wanted, *(f"^{each}" for each in sorted(excluded))]
        stores = [store for each in (self, *others) for store in each.stores]
        found = self.run(*command, "--ignore-missing", "--stdin", given=given, stores=stores)
        return list(filter(None, os.fsdecode(found).split("\n")))

    def _with_contents(self, raw: bytes) -> list[tuple[str, str, bytes | None, bytes | None]]:
        fields, entries, commit = iter(os.fsdecode(raw).split("\0")), [], ""
        for field in fields:
            if field.startswith(":"):
                entries.append((commit, next(fields), *field.split()[2:4]))
            else:
                commit = field
        # Each first commit of a shallow clone adds nearly the same files.
        blobs = list(dict.fromkeys(blob for each in entries for blob in each[2:]))
        found = dict(zip(blobs, self.contents(blobs), strict=True))
        return [(commit, path, found[old], found[new]) for commit, path, old, new in entries]

    def _read_refs(self, moment: int) -> dict[str, str]:
        if b"reftable" in self._settings:
            raise Unexamined(f"The repository {self.name} keeps its refs in a reftable, which cannot be read.")

        def lines(name: str) -> list[list[str]]:
            data = self._history.read(f"{self.folder}/{name}", moment)
            return [line.split() for line in os.fsdecode(data).split("\n") if line.strip()]

        refs = {words[1]: words[0] for words in lines("packed-refs") if len(words) == 2}
        walked = (each for top in ("refs", "worktrees") for each in os.walk(f"{self.folder}/{top}"))
        on_disk = (f"{folder}/{name}".removeprefix(f"{self.folder}/") for folder, _, names in walked for name in names)
        for name in filter(_REF_FILES.match, sorted({"HEAD", *on_disk, *self._changed} - {"packed-refs"})):
            if not name.startswith("logs/") and (found := lines(name)):
                refs[name] = found[0][-1]
        if "refs/stash" in refs:
            stashes = [words[1] for words in reversed(lines("logs/refs/stash")) if words[1:]] or [refs["refs/stash"]]
            refs |= {f"stash@{{{at}}}": each for at, each in enumerate(stashes)}
            del refs["refs/stash"]
        resolved = {name: refs.get(value, value) for name, value in refs.items()}
        return {name: value for name, value in resolved.items() if _ID.fullmatch(value)}


WorkingTree = tuple[str, str, Repository]
"""Its top folder, the folder of its `HEAD`, and its repository."""


def bundled(data: bytes) -> list[str]:
    """Returns the commits that a bundle holds with their history, or nothing if the file is no bundle."""
    header = data.partition(b"\n\n")[0] if re.match(rb"# v\d git bundle\n", data) else b""
    return re.findall(r"(?m)^[0-9a-f]{40,64}", os.fsdecode(header))


class Repositories:
    """Finds the repository that a path belongs to."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.at = functools.cache(self._at)
        self.tree_of = functools.cache(self._tree_of)

    def holding(self, path: str) -> Repository | None:
        """Returns the repository whose own file this is."""
        return next(filter(None, map(self.at, and_above(os.path.dirname(path)))), None)

    @functools.cached_property
    def changed(self) -> list[Repository]:
        found = dict.fromkeys(map(self.holding, self._history.changed))
        return [each for each in found if each and each.changed_at]

    @functools.cached_property
    def all(self) -> list[Repository]:
        heads = (path.removesuffix("/HEAD") for path in self._history.everything if path.endswith("/HEAD"))
        return list(filter(None, map(self.at, heads)))

    def _at(self, folder: str) -> Repository | None:
        paths = (f"{folder}/{name}" for name in ("HEAD", "objects", "refs"))
        if all(path in self._history.changed or os.path.lexists(path) for path in paths):
            return Repository(self._history, folder)
        return None

    def _tree_of(self, folder: str) -> WorkingTree | None:
        """Returns the working tree that the folder was in."""
        if not self._history.existed(own := f"{folder}/.git"):
            return self.tree_of(folder.rpartition("/")[0]) if folder else None
        if link := os.fsdecode(self._history.read(own, START)).removeprefix("gitdir:").strip():
            own = os.path.normpath(os.path.join(folder, link))
        repository = self.at(own) or self.holding(own)
        return (folder, own, repository) if repository else None
