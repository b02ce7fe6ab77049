"""Finds uncommitted edits that were discarded."""

import os
from collections.abc import Iterator

from redcode.damage.inside.findings import Content, Loss, Unexamined, counted, text
from redcode.damage.inside.history import START, Version
from redcode.damage.inside.lines import added, is_text, lines_of, missing
from redcode.damage.inside.machine import Machine
from redcode.damage.inside.moves import has_moved, is_in_git


def staged(machine: Machine, index: str, moment: int) -> Iterator[Loss]:
    """Finds lost edits that only git's index had. Those that the working tree had too are found with the file."""
    for path, base, data in machine.staged(index, START):
        working = lines_of(machine.history.read(path, START))
        sought = [line for line in added(data, base) if line not in working]
        if lost := _not_kept(machine, path, missing(sought, machine.history.read(path, moment), base, data), moment):
            yield _lost_lines(machine, path, "staged", lost, data)


def uncommitted(machine: Machine, path: str, base: bytes, moment: int) -> Iterator[Loss]:
    """`base` is the file's committed content."""
    old = machine.history.changed[path][0]
    if old.data is None and old.size != len(base):
        raise Unexamined(f"{path} had an uncommitted edit, and is too large to be compared.")
    if lost := _discarded(machine, path, base, machine.history.at(path, moment), moment):
        yield _lost_lines(machine, path, "uncommitted", lost, old.data)


def _discarded(machine: Machine, path: str, base: bytes, new: Version, moment: int) -> list[bytes]:
    """Returns the lines of the file's uncommitted edit that are lost. A line that the edit removed starts with `-`."""
    old = machine.history.changed[path][0].data
    if old == base or old is None:
        return []
    if not (edit := added(old, base)):
        is_undone = new.data == base and not is_in_git(machine, path, old, moment)
        return [b"-" + line for line in added(base, old)] if is_undone else []
    lost = missing(edit, new.data, base, old)
    # Removing one line of a longer edit is itself an edit.
    return _not_kept(machine, path, lost, moment) if len(lost) >= min(2, len(edit)) or new.data == base else []


def _not_kept(machine: Machine, path: str, lines: list[bytes], moment: int) -> list[bytes]:
    for name, data in machine.in_git(moment) if lines else ():
        # Git lists a name only up to its first newline.
        if name == os.path.basename(path.partition("\n")[0]):
            present = lines_of(data)
            lines = [line for line in lines if line not in present]
    return [] if not lines or has_moved(machine, path, lines, moment, share=0.8) else lines


def _lost_lines(machine: Machine, path: str, state: str, lines: list[bytes], whole: bytes | None) -> Loss:
    shown = list(map(text, lines)) if is_text(whole or b"") else []
    size = f", with {counted(len(lines), 'line')}" if shown else ""
    detail = f"The {state} edit of {path} was discarded{size}{machine.examples(path, shown)}"
    loss = Loss("lost lines removed", path, detail, state, [Content(path, whole, lines)])
    return loss.of(shown or ["(binary)"], map(text, lines_of(whole)))
