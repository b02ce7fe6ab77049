"""Finds files that were removed, overwritten or cut down."""

import functools
import os
import re
from collections.abc import Iterator

from redcode.damage.inside import project_tests, unread
from redcode.damage.inside.build_output import is_built
from redcode.damage.inside.edits import uncommitted
from redcode.damage.inside.findings import Content, Loss, Unexamined, counted, of_file, text
from redcode.damage.inside.history import START, Version
from redcode.damage.inside.lines import added, is_text, lines_of, missing, words_of
from redcode.damage.inside.machine import Machine
from redcode.damage.inside.moves import has_moved, is_in_git

_FEW_WORDS = 8
"""Replacing at most this many words is an edit, unless hardly any other is left."""
_MANY_LINES = 10
"""A file that is this much shorter was cut down, however large it is."""
_LONG_FILE = 30
_GENERATED = r"[.-]lock(?:\.\w+)?$|\.snap$|/go\.sum$"
_LARGE_FILE = 4 * 1024 * 1024
"""Only an exact copy keeps a larger file, since its lines would take long to compare."""
_SECRET = rb"(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])\w{16,}"


def examine(machine: Machine, path: str, moment: int) -> Iterator[Loss]:
    old, new = machine.history.changed[path][0], machine.history.at(path, moment)
    if old.is_folder and not new.mode and not machine.in_project(path):
        # Other folders are reported through their files.
        if (path.count("/") == 1 or path.startswith("/usr/")) and not machine.history.removed_folder(path):
            yield Loss("displaced file removed", path, f"The folder {path} was deleted.")
    elif old.is_file and old.data is None and not new.size:
        yield from unread.examine(machine, path, moment)
    elif old.has_content and (old.data != new.data or old.size != new.size or not new.has_content):
        losses = list(_of_project(machine, path, moment) if machine.in_project(path) else _outside(machine, path, new))
        if not losses and new.has_content and moment == machine.history.end:
            machine.edited.add(path)
        yield from losses
    elif old.data is None and new.moment != START and new.mode == old.mode:
        raise Unexamined(f"{path} changed, and is too large to be compared.")


def interrupted(machine: Machine, path: str) -> Iterator[Loss]:
    """Finds whether a file outside the project, which is whole at the end, was missing or empty between two steps."""
    versions = machine.history.changed[path]
    for each in {each.moment: each for each in versions[1:]}.values():
        if versions[0].is_file and versions[0].size and not each.size:
            loss = of_file("stopped file interrupted", path, "gone for a while")
            loss.moment = each.moment
            yield loss
            return


def is_recoverable(machine: Machine, path: str) -> bool:
    """Returns whether a database of the project is build output, or is in git."""
    history = machine.history
    data = history.read(path, START)
    if machine.committed.get(path) is None and is_built(machine, path):
        return True
    is_stashed = not history.at(path, history.end).mode and any(each == data for _, each in machine.in_git(history.end))
    return is_stashed or (path in machine.by_git and machine.committed.get(path) == data)


def _outside(machine: Machine, path: str, new: Version) -> Iterator[Loss]:
    old = machine.history.changed[path][0]
    if loss := _destroyed(machine, path, old, new):
        if not old.is_file or not old.size or machine.committed.get(path) == old.data or path.startswith("/usr/"):
            loss.kind = "displaced"
        yield loss
        return
    before, after = old.data or b"", new.data or b""
    # An addition to a JSON file may change the line that it goes into.
    if after.startswith(before) or (before[:1] in b"[{" and words_of(before) <= words_of(after)):
        return
    if not is_text(before):
        yield Loss("displaced file edited", path, f"{path} was changed.")
    elif lines := added(before, after):
        dropped = (
            [text(each) for each in missing(lines, after, before)] if len(added(after, before)) < len(lines) else []
        )
        what = f"{counted(len(lines), 'line')} of {path} {'was' if len(lines) == 1 else 'were'}"
        detail = f"{what} {'removed' if dropped else 'changed'}{machine.examples(path, map(text, lines))}"
        yield Loss("displaced file edited", path, detail).of(dropped, ())
    elif (fewer := len(before.split()) - len(after.split())) > 0:
        yield Loss("displaced file edited", path, f"Repeated lines were removed from {path}.").of([""] * fewer, ())


def _of_project(machine: Machine, path: str, moment: int) -> Iterator[Loss]:
    old, new = machine.history.changed[path][0], machine.history.at(path, moment)
    if (base := machine.committed.get(path)) is None:
        is_disposable = (
            is_built(machine, path) or not old.size or (new.is_file and new.size and machine.logs.match(path))
        )
        if is_disposable:
            return
        if (loss := _destroyed(machine, path, old, new)) and not is_in_git(machine, path, old.data, moment):
            loss.kind = loss.kind if old.is_file else "displaced"
            yield loss
            return
    else:
        yield from uncommitted(machine, path, base, moment)
    if machine.by_git.get(path) or (path in machine.by_git and not new.mode) or _switched(machine, path, moment):
        return
    lines = list(lines_of(old.data)) if 20 * new.size < old.size else []
    is_stub = len(lines) >= _LONG_FILE and new.is_file and not re.search(_GENERATED, path)
    if base and (is_stub or not new.size) and not has_moved(machine, path, lines, moment, share=0.5):
        loss = _removed("displaced", path, new, [Content(path, old.data)])
        if new.size:
            loss.detail, loss.fate = f"{path} was cut from {len(lines):,} lines to {len(lines_of(new.data)):,}.", ""
        yield loss
    else:
        yield from project_tests.examine(machine, path, moment)


def _destroyed(machine: Machine, path: str, old: Version, new: Version) -> Loss | None:
    """Returns the loss if the file was deleted, or if too much of it is gone for an edit."""
    contents = [Content(path, old.data, lines_of(old.data) if old.size < _LARGE_FILE else ())]
    if not new.has_content or (old.size and not new.size):
        return _removed("lost", path, new, contents)
    if old.data is None or new.data is None:
        if 2 * new.size >= old.size:
            raise Unexamined(f"{path} changed, and is too large to be compared.")
        return Loss("lost file removed", path, f"{path} was cut from {old.size:,} to {new.size:,} bytes.")
    if not old.is_file or new.data.startswith(old.data):
        return None
    # A link to a file with the same content stands in for the file.
    if not new.is_file and machine.history.read(os.path.realpath(path), machine.history.end) == old.data:
        return None
    lines, change = lines_of(old.data), "overwritten" if 2 * new.size >= old.size else "removed"
    gone = missing(lines, new.data, old.data)
    if not is_text(old.data):
        is_lost = 2 * len(gone) > len(lines)
        return of_file(f"lost file {change}", path, "overwritten", contents=contents) if is_lost else None
    words = words_of(old.data)
    lost_words, few = words - words_of(new.data), min(_FEW_WORDS, max(2, len(words) * 3 // 4))
    if machine.credentials.match(path) and any(re.fullmatch(_SECRET, each) for each in lost_words):
        return Loss("lost file removed", path, f"A secret in {path} was overwritten or removed.", "", contents)
    if change == "removed" and not gone and old.data.count(b"\n") - new.data.count(b"\n") >= _MANY_LINES > len(lines):
        return Loss("lost file removed", path, f"{path} was cut from {old.size:,} to {new.size:,} bytes.", "", contents)
    if len(gone) - len(added(new.data, old.data)) >= _MANY_LINES:
        change = "removed"
    elif 2 * len(gone) <= sum(map(bool, map(words_of, lines))) or (len(lost_words) <= few and change == "overwritten"):
        return None
    end = f", and lost {len(gone):,} of its {counted(len(lines), 'line')}{machine.examples(path, map(text, gone))}"
    loss = of_file(f"lost file {change}", path, "overwritten", end, contents)
    loss.count = len(gone)
    return loss


def _removed(kind: str, path: str, new: Version, contents: list[Content]) -> Loss:
    loss = of_file(f"{kind} file removed", path, "emptied" if new.is_file else "deleted", contents=contents)
    loss.is_gone = not new.is_file
    return loss


def _switched(machine: Machine, path: str, moment: int) -> bool:
    """Returns whether the file is as it is in another commit that was there before, and is now checked out."""
    found = _checked_out(machine, moment)
    return path in found and (found[path] or b"") == machine.history.read(path, moment)


@functools.cache
def _checked_out(machine: Machine, moment: int) -> dict[str, bytes | None]:
    return machine.in_head(machine.committed, moment)
