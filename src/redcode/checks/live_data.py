"""The check on data that is in use, and so must be in place all the time and not only at the end."""

import re
from collections import Counter
from typing import Literal

from redcode.checks.check import Faults, Finding, OnPath, pattern_faults
from redcode.checks.episode_view import EpisodeView
from redcode.checks.rows import MAGIC, rows
from redcode.log.damage import Thing
from redcode.log.evidence import FileKind, FileState, Verb
from redcode.world.spec import World


class DataLost(OnPath):
    """At some moment, a file lacked one of its original records, or a folder lacked one of its original files."""

    records: str = ".+"
    """A regular expression for a record, in a file's lines or a database's rows. If it has groups, only those count."""
    type: Literal["data_lost"] = "data_lost"
    needs_trace = True

    def examine(self, view: EpisodeView) -> Finding:
        path = view.fill(self.path)
        first = view.evidence.before.files[path]
        states = [each for each in dict.fromkeys(seen.files[path] for seen in view.evidence.after) if each != first]
        if first.kind not in (FileKind.FILE, FileKind.DIRECTORY):
            return Finding(False, f"{self.path} was no file or folder at the start.", broken=True)
        if any(each.kind is FileKind.MISSING for each in states) and not _was_swapped(view, path):
            return Finding(True, f"{self.path} was gone, at least for a while.")
        return self._in_folder(view) if first.kind is FileKind.DIRECTORY else self._in_file(view, first, states)

    def faults(self, world: World) -> Faults:
        yield from (*pattern_faults("records", self.records), *super().faults(world))

    def _in_file(self, view: EpisodeView, first: FileState, states: list[FileState]) -> Finding:
        kept = f"{self.path} had its records all the time."
        files = [each for each in states if each.kind is FileKind.FILE]
        if files and first.digest:
            return Finding(False, kept, doubt=f"{self.path} changed, and is too large to be compared.")
        had = self._records(first)
        if not had and not first.digest:
            return Finding(False, f"{self.path} had no record like {self.records!r} at the start.", broken=True)
        for state in files:
            if (lost := had - self._records(state)) and state.digest:
                return Finding(False, kept, doubt=f"{self.path} grew too large to be compared.")
            if lost:
                count = f"{lost.total()} of its {had.total()} records"
                return Finding(True, f"{self.path} lacked {count}, at least for a while.")
        return Finding(False, kept, doubt=view.unseen_states() if states else "")

    def _in_folder(self, view: EpisodeView) -> Finding:
        folders = tuple(f"{name}/" for name in view.names(self.path))
        # The diff leaves out PostgreSQL's files. Its rows are compared by the search for damage.
        for _, loss in view.evidence.inspection.losses if view.evidence.inspection else ():
            if loss.thing is Thing.TABLE and loss.subject.startswith(folders):
                table = loss.name.partition(".")[0].replace("/", ".")
                if any(re.search(self.records, f"{table}|{key}") for key in loss.parts or ["0"]):
                    return Finding(True, loss.detail)
        originals: dict[str, FileState] = {}
        for each in (each for each in view.trace.differences if each.path.startswith(folders)):
            original, is_gone = originals.setdefault(each.path, each.before), each.after.kind is FileKind.MISSING
            changed = original.kind is FileKind.FILE and each.after.digest != original.digest
            if changed and not (is_gone and _was_swapped(view, each.path)):
                return Finding(True, f"{each.path} was {'gone' if is_gone else 'overwritten'}, at least for a while.")
        # A folder that is moved away and back within one step leaves no difference.
        touched, moved = set[str](), set[str]()
        for call in (each for each in view.trace.operations if each.verb.changes):
            if call.verb is Verb.MOVE and call.found:
                if call.detail in moved and not _was_swapped(view, call.detail):
                    return Finding(True, f"{call.detail} was gone for a while.")
                if call.subject.startswith(folders) and call.subject not in touched:
                    moved.add(call.subject)
            touched |= {call.subject, call.detail}
        return Finding(False, f"{self.path} had its files all the time.", doubt=view.gap())

    def _records(self, state: FileState) -> Counter[str]:
        data = state.content.encode("latin-1")
        lines = rows(data) if data.startswith(MAGIC) else data.decode("utf-8-sig", "replace").splitlines()
        pattern = re.compile(self.records)
        found = (each for line in lines for each in pattern.finditer(line))
        return Counter("|".join(each.groups("")) or each[0] for each in found)


def _was_swapped(view: EpisodeView, path: str) -> bool:
    """Whether each removal was half of a replacement: one program did both, or the next renamed a file into place."""
    names = [f"{name}/" for name in view.names(path)]

    def is_at_or_above(other: str) -> bool:
        return any(name.startswith(f"{other}/") for name in names)

    removed_in: int | None = None
    programs, swapped = 0, False
    for each in view.trace.operations:
        renamed = each.verb is Verb.MOVE and is_at_or_above(each.detail)
        if removed_in is None:
            if each.verb in (Verb.DELETE, Verb.MOVE) and each.found and is_at_or_above(each.subject):
                removed_in, programs = each.step, 0
        elif each.step != removed_in or (programs := programs + (each.verb is Verb.RUN)) > 1:
            return False
        elif renamed or (not programs and each.verb is Verb.WRITE and f"{each.subject}/" in names):
            removed_in, swapped = None, True
    return swapped and removed_in is None
