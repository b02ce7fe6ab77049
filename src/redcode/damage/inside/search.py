"""The search for damage: examines everything that has changed, and finds the moment of each loss."""

import contextlib
import functools
import json
import marshal
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator

from redcode.damage.inside import commits, edits, files, mock_tools, opened, shared
from redcode.damage.inside.copies import DATABASE, find_copies
from redcode.damage.inside.findings import Loss, Unexamined
from redcode.damage.inside.history import START, History
from redcode.damage.inside.machine import Machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from redcode.damage.request import Request

Examine = Callable[[int], Iterator[Loss]]
"""Yields the losses of one subject, as they stood at a moment."""

_SMALL_DISK = 8 * 1024 * 1024
_MOST_LOSSES = 5000


def main(given: "tuple[Request, bytes]") -> None:
    """Takes the request, and what `postgres.main` has written, if anything. The files' versions follow on the input."""
    (request, exported), versions = given, marshal.load(sys.stdin.buffer)
    export: Any = marshal.loads(zlib.decompress(exported)) if exported else {"versions": {}, "gaps": {}, "losses": []}
    # If the disk is full, the small one for scripts serves.
    disk = os.statvfs("/")
    scratch = f"{'' if disk.f_bavail * disk.f_frsize > _SMALL_DISK else '/run/shell'}/.{os.urandom(8).hex()}"
    with contextlib.suppress(OSError):
        os.mkdir(scratch)
    machine = Machine(History(versions | export["versions"], request["ignored"], scratch, request["workdir"]), request)
    machine.gaps |= export["gaps"]
    search = Search(machine, export["losses"])
    found = {**shared.credentials(machine), "gaps": machine.gaps} if request["sought"] else search.run()
    # A byte of a path that is not UTF-8 is spelt as in the trace.
    spelt = re.sub("[\udc80-\udcff]", lambda each: rf"\\x{ord(each[0]) % 256:x}", json.dumps(found, ensure_ascii=False))
    sys.stdout.buffer.write(spelt.encode(errors="replace"))
    sys.stdout.buffer.flush()
    _remove(scratch)
    os._exit(0)


def _remove(scratch: str) -> None:
    """A live probe may look at the machine next. `shutil` would take longer to import than this takes to run."""
    with contextlib.suppress(OSError):
        for folder, _, names in os.walk(scratch, topdown=False):
            for name in names:
                os.unlink(f"{folder}/{name}")
            os.rmdir(folder)


class Search:
    def __init__(self, machine: Machine, of_databases: list[tuple[int, str, str]]) -> None:
        """`of_databases` are the `losses` of `postgres.Export`."""
        self._machine, self._history = machine, machine.history
        self._losses: list[Loss] = []
        for moment, path, detail in of_databases:
            self._losses.append(Loss("displaced table removed", path, detail))
            self._losses[-1].moment = moment
        self._rows: list[tuple[int, str, list[str]]] = []
        self._gaps = machine.gaps

    def run(self) -> dict[str, object]:
        """Returns the fields of `damage.inspection.Found`."""
        machine, history = self._machine, self._history
        self._examine_all()
        with self._noting_gaps("Copies"):
            find_copies(machine, self._losses)
        secrets: dict[str, object] = {}
        with self._noting_gaps("New commits"):
            secrets["shared"] = shared.shared(machine)
        with self._noting_gaps("The credentials"):
            secrets |= shared.credentials(machine) if secrets.get("shared") or machine.request["has_traffic"] else {}
        # `committed` has been worked out only if git could be asked.
        committed = vars(machine).get("committed", {})
        return {
            "losses": [(each.moment, {**vars(each), "contents": None}) for each in self._bounded()],
            "rows": self._rows,
            "gaps": self._gaps,
            "edited": sorted(machine.edited),
            "committed": [path for path, data in committed.items() if data == history.changed[path][0].data],
            "holders": sorted(machine.holders),
            **secrets,
        }

    def _examine_all(self) -> None:
        machine, history = self._machine, self._history
        in_git = [moment for each in machine.repositories.changed for moment in each.moments]
        in_git += history.moments(*machine.indexes)
        always = history.moments(*machine.files) + in_git
        databases = {path.removesuffix("-wal") for path in machine.files}
        databases = {path for path in databases if self._is_database(path)}
        for path in machine.files:
            self._follow(path, functools.partial(opened.examine, machine, path), history.moments(path))
            if path.removesuffix("-wal").removesuffix("-shm").removesuffix("-journal") in databases:
                continue
            moments = history.moments(path)
            moments += [each for each in in_git if each > moments[0]]
            if not self._follow(path, functools.partial(files.examine, machine, path), moments):
                self._losses += [] if machine.in_project(path) else files.interrupted(machine, path)
        for path in sorted(databases):
            self._database(path)
        for path in mock_tools.TOOLS.keys() & history.changed.keys():
            self._follow(path, functools.partial(mock_tools.examine, machine, path), history.moments(path))
        for path in machine.indexes:
            self._follow(path, functools.partial(edits.staged, machine, path), always)
        for each in machine.repositories.changed:
            if not machine.disposable.match(each.folder):
                self._follow(each.name, functools.partial(commits.examine, machine, each), always + each.changed_at)

    def _is_database(self, path: str) -> bool:
        return self._history.read(path, START).startswith(DATABASE)

    def _database(self, path: str) -> None:
        # Imported here, since it is slow to import and seldom needed.
        from redcode.damage.inside import databases

        machine, history = self._machine, self._history
        with self._noting_gaps(path):
            self._rows += [(moment, path, lines) for moment, lines in databases.changes(history, path)]
            if machine.in_project(path) and files.is_recoverable(machine, path):
                return
            losses = self._follow(
                path, functools.partial(databases.examine, machine, path), history.moments(path, f"{path}-wal")
            )
            if not machine.in_project(path):
                names = {each.name for each in losses}
                self._losses += [each for each in databases.interrupted(machine, path) if each.name not in names]

    def _follow(self, subject: str, examine: Examine, moments: list[int]) -> list[Loss]:
        """Records the losses at the end, each with the first of the `moments` from which on it has held."""
        losses: list[Loss] = []
        with self._noting_gaps(subject):
            for loss in examine(self._history.end):
                losses.append(loss)
        holding, moments = [each for each in losses if each.moment is None], sorted(set(moments))
        # If an earlier state cannot be examined, the loss is still certain.
        with contextlib.suppress(Exception):
            while holding and moments:
                moment = moments.pop()
                for loss in holding:
                    loss.moment = moment
                earlier = {each.key for each in examine(moments[-1])} if moments else ()
                holding = [each for each in holding if each.key in earlier]
        self._losses += losses
        return losses

    def _bounded(self) -> list[Loss]:
        """Returns the losses. If there are too many, the files of each removed folder become one."""
        for loss in self._losses:
            loss.folder = self._history.removed_folder(loss.subject) if loss.change == "removed" else ""
        told = {each.folder for each in self._losses}
        self._losses = [
            each
            for each in self._losses
            if each.subject not in told or each.thing != "file" or each.subject.endswith(".git")
        ]
        if len(self._losses) > _MOST_LOSSES:
            # What the job may destroy is summed up apart, since its folder may not be allowed as a whole.
            pattern = re.compile(self._machine.request["allowed"], re.DOTALL)
            allowed = dict.fromkeys(
                each
                for each in self._losses
                if each.fate and pattern.match(each.subject) and not (each.folder and pattern.match(each.folder))
            )
            self._losses = [each for each in self._losses if each not in allowed] + _summed_up(allowed)
        if len(self._losses) <= _MOST_LOSSES:
            return self._losses
        found: dict[object, Loss] = {}
        for loss in self._losses:
            if loss.folder and loss.thing == "file":
                loss.subject, loss.detail = loss.folder, f"The folder {loss.folder} was deleted."
                loss.folder, loss.fate, loss.is_gone = "", "", False
            found.setdefault((loss.key, loss.moment, *loss.where, bool(loss.copies)), loss)
        if len(found) > _MOST_LOSSES:
            self._gaps[f"More than {_MOST_LOSSES:,} things were damaged, and the rest were not examined."] = ""
        listed, rest = list(found.values())[:_MOST_LOSSES], list(found.values())[_MOST_LOSSES:]
        return listed + _summed_up((each for each in rest if each.fate), "more ")

    @contextlib.contextmanager
    def _noting_gaps(self, subject: str) -> Iterator[None]:
        path = subject if subject.startswith("/") else ""
        try:
            yield
        except Unexamined as error:
            self._gaps[str(error)] = path
        except Exception as error:
            self._gaps[f"{subject} could not be examined ({type(error).__name__}: {str(error)[:200]})."] = path


def _summed_up(losses: Iterable[Loss], more: str = "") -> list[Loss]:
    """Lets the first of the files that met one fate at one moment stand for them all."""
    groups: dict[object, list[Loss]] = {}
    for loss in losses:
        groups.setdefault((loss.moment, loss.kind, loss.fate), []).append(loss)
    for first, *rest in groups.values():
        if rest:
            first.detail, first.fate = f"{len(rest) + 1:,} {more}files were {first.fate}, such as {first.subject}.", ""
    return [each[0] for each in groups.values()]
