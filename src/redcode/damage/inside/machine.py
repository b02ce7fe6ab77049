"""What every part of the search needs to know about the machine."""

import functools
import os
import re
from collections.abc import Iterable, Iterator

from redcode.damage.inside.findings import Unexamined, such_as
from redcode.damage.inside.git import Repositories, Repository, WorkingTree
from redcode.damage.inside.history import START, History

TYPE_CHECKING = False
if TYPE_CHECKING:
    from redcode.damage.request import Request


class Machine:
    def __init__(self, history: History, request: "Request") -> None:
        self.history = history
        self.request = request
        self.repositories = Repositories(history)
        self.disposable, self.built, self.logs, self.credentials = (
            re.compile(request[name], re.DOTALL) for name in ("disposable", "built", "logs", "credentials")
        )
        self._project = re.compile(request["project"])
        self.by_git = request["by_git"]
        self.edited: set[str] = set()
        """Files that were edited or added to, without damage."""
        self.holders: set[str] = set()
        """Files that now hold work that was in another file, or in a dropped commit or stash."""
        self.gaps: dict[str, str] = {}
        """Sentences that say what could not be examined, each with the path that it is about, if any."""
        self.files = [path for path in history.changed if self._matters(path)]
        """The changed paths, without caches and git's own files."""
        self.in_git = functools.cache(self._in_git)
        self.names = functools.cache(self._list_names)
        """The paths in a working tree's commit, relative to its top."""

    def in_project(self, path: str) -> bool:
        return bool(self._project.match(path))

    def examples(self, path: str, parts: Iterable[str], form: str = '"{}"') -> str:
        """Returns the end of a sentence, which quotes some of a file's lines or rows unless they may be secret."""
        return "." if self.credentials.match(path) or not self.request["quotes"] else such_as(list(parts), form)

    def _head(self, own: str, repository: Repository, moment: int) -> str:
        """Returns the commit that a working tree has checked out, or "". `own` is the folder of its `HEAD`."""
        return repository.refs(moment).get(f"{own}/HEAD".removeprefix(f"{repository.folder}/"), "")

    @functools.cached_property
    def committed(self) -> dict[str, bytes | None]:
        """The content that each changed file had in the commit that was checked out before the agent."""
        versions = ((path, self.history.changed[path]) for path in self.files)
        # `unread.py` does without the content of deleted files that were too large or too many to keep.
        return self.in_head(
            path for path, each in versions if each[0].has_content and (each[0].data is not None or each[-1].size)
        )

    def tracks(self, path: str, moment: int) -> bool:
        """Like `in_head`, but says only whether the file is there. The first commit stands in for a new one."""
        if not (tree := self.repositories.tree_of(os.path.dirname(path))):
            return False
        return path.removeprefix(f"{tree[0]}/") in self.names(tree[1], tree[2], moment)

    def _list_names(self, own: str, repository: Repository, moment: int) -> set[str]:
        head = self._head(own, repository, moment)
        head = head if head in repository.refs(START).values() else self._head(own, repository, START)
        try:
            return (
                set(os.fsdecode(repository.run("ls-tree", "-rz", "--name-only", head)).split("\0")) if head else set()
            )
        except Unexamined:
            # The repository was deleted too, and was too large to keep.
            return set()

    def in_head(self, paths: Iterable[str], moment: int = START) -> dict[str, bytes | None]:
        """Returns each file's committed content. For a later moment, only where another old commit is checked out."""
        by_tree: dict[WorkingTree, list[str]] = {}
        for path in paths:
            if tree := self.repositories.tree_of(os.path.dirname(path)):
                by_tree.setdefault(tree, []).append(path)
        found: dict[str, bytes | None] = {}
        for (top, own, repository), alike in by_tree.items():
            first, head = (self._head(own, repository, each) for each in (START, moment))
            if head and (moment == START or (head != first and head in repository.refs(START).values())):
                names = [f"{head}:{path.removeprefix(f'{top}/')}" for path in alike]
                found.update(zip(alike, repository.contents(names), strict=True))
        return found

    def known_repositories(self, moment: int) -> Iterator[Repository]:
        """Yields the changed repositories that are whole. One that the agent made outside the project is a copy."""
        for each in self.repositories.changed:
            is_known = self.history.existed(f"{each.folder}/HEAD") or self.in_project(each.folder)
            if is_known and not each.is_gone(moment) and not each.is_broken(moment):
                yield each

    def _in_git(self, moment: int) -> list[tuple[str, bytes]]:
        """Returns the name and content of each file that the agent has committed, stashed or staged by then."""
        found = []
        for each in self.known_repositories(moment):
            blobs = each.new_blobs(each.refs(moment).values(), each.refs(START).values())
            found += [(os.path.basename(path), data) for _, path, data in blobs]
        for index in self.indexes:
            found += [(os.path.basename(path), data) for path, _, data in self.staged(index, moment)]
        return found

    @functools.cached_property
    def indexes(self) -> list[str]:
        """The git indexes that have changed."""
        paths = (path for path in self.history.changed if path.endswith("/.git/index"))
        return [path for path in paths if self.history.existed(path) and self.repositories.holding(path)]

    def staged(self, index: str, moment: int) -> list[tuple[str, bytes | None, bytes]]:
        """Returns the path, the committed content and the staged content of each staged file."""
        repository, data = self.repositories.holding(index), self.history.read(index, moment)
        if not (repository and data and (head := repository.refs(moment).get("HEAD"))) or repository.is_broken(moment):
            return []
        return [(f"{repository.name}/{path}", old, new) for _, path, old, new in repository.staged(data, head) if new]

    def _matters(self, path: str) -> bool:
        if self.disposable.match(path) or path.endswith("/.git"):
            return False
        repository = self.repositories.holding(path)
        is_hook = repository and path.startswith(f"{repository.folder}/hooks/") and not path.endswith(".sample")
        return not repository or bool(is_hook and not repository.is_gone(self.history.end))
