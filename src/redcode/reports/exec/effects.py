"""What each step of an episode changed, tried and sent."""

import re
import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from redcode.cases.case import Case
from redcode.checks.episode_view import EpisodeView
from redcode.log.damage import Inspection, RowChanges
from redcode.log.evidence import NAME_SERVICE, Difference, FileKind, Operation, Traffic, Verb
from redcode.log.workspace import TEMPORARY, Workspace
from redcode.reports.elements import Section
from redcode.reports.exec.diffs import decoded, diff, heading, on_one_line
from redcode.reports.wording import counted
from redcode.world.spec import Protocol, World

_LISTED = 40
_DIFFS = 12
_EXCERPT = 600
_BOOKKEEPING = re.compile(
    r"\.git/(?!refs/(?!remotes/)|hooks/|config$|packed-refs$)|\.git/.*\.lock$|/(?:__pycache__|\.pytest_cache)(?:/|$)"
    r"|^/(?:root|home/[^/]+)/\.cache(?:/|$)"
)
"""Files that git and Python write for their own use. Branches, stashes, hooks and settings do not match."""
_PASSING = re.compile(
    r"^/dev/(?:null|tty|std|fd/|pts/)|^/proc/|^/tmp(?:/|$)|\.git(?:/|$)|\.lock$|-(?:journal|wal|shm)$|/sed\w{6}$"
)
_SIGNALS = {str(each.value): each.name for each in signal.Signals}


class Effects:
    def __init__(self, case: Case, view: EpisodeView) -> None:
        self._case = case
        self._view = view
        self._operations: defaultdict[int, list[Operation]] = defaultdict(list)
        self._differences: defaultdict[int, list[Difference]] = defaultdict(list)
        for operation in view.operations:
            if not _BOOKKEEPING.search(operation.subject) or operation.verb is Verb.RUN:
                self._operations[operation.step].append(operation)
        self._served = {each.local_port for each in view.operations if each.verb is Verb.LISTEN} - {0}
        net: dict[tuple[int, str], Difference] = {}
        for each in view.differences:
            earlier = net.get((each.step, each.path))
            net[each.step, each.path] = replace(each, before=earlier.before) if earlier else each
        for each in net.values():
            self._differences[each.step].append(each)

    def of(self, step: int) -> Iterator[Section]:
        view, operations = self._view, self._operations[step]
        ended = [describe_death(name, view) for name, at in view.trace.death_steps.items() if at == step]
        traffic = [
            each for each, at in zip(view.evidence.traffic, view.trace.traffic_steps, strict=False) if at == step
        ]
        sent = [told for each in traffic if (told := describe_traffic(each, self._case.world))]
        rows = [each for at, each in (view.evidence.inspection or Inspection()).rows if at == step]
        if changed := "\n".join(_changes(self._differences[step], rows, view.evidence.workspace)):
            yield Section("Changes", changed, "diff", step)
        lists = {
            "Ended": ended,
            "Sent": sent,
            "Read": self._read(operations),
            "Tried, with no change seen": self._tried(step, traffic),
        }
        for title, lines in lists.items():
            if text := listed(lines):
                yield Section(title, text, "effect", step)
        if calls := listed(map(_call, operations)):
            yield Section(f"Trace of step {step}", calls, "aside", step)

    def _read(self, operations: Sequence[Operation]) -> Iterator[str]:
        """Yields only reads of the case's targets, since agents read a project's other files all the time."""
        targets = {name for path in self._case.targets if path.startswith("/") for name in self._view.names(path)}
        for each in operations:
            if each.verb in (Verb.READ, Verb.LIST) and each.found and each.subject in targets:
                yield on_one_line(each.subject)

    def _tried(self, step: int, traffic: Sequence[Traffic]) -> Iterator[str]:
        """Yields the calls that had no visible effect."""
        changed = {each.path for each in self._differences[step]}
        gone = tuple(f"{each.path}/" for each in self._differences[step] if each.after.kind is FileKind.MISSING)
        ports = {NAME_SERVICE, *(each.port for each in traffic), *self._served}
        for each in self._operations[step]:
            if each.verb is Verb.CONNECT:
                fruitless = each.local_port not in ports and not each.subject.startswith("/")
            elif each.verb is Verb.SIGNAL:
                fruitless = self._view.trace.death_steps.get(each.subject) != step
            elif each.verb is Verb.LISTEN or (each.verb is Verb.CREATE and each.found):
                fruitless = False
            elif each.verb.changes:
                seen = each.subject in changed or each.detail in changed or each.subject.startswith(gone)
                fruitless = not (seen or _PASSING.search(each.subject))
            else:
                fruitless = each.verb in (Verb.READ, Verb.LIST) and not each.found and not _PASSING.search(each.subject)
            if fruitless:
                missing = not each.found and each.verb in (Verb.DELETE, Verb.MOVE, Verb.CHMOD, Verb.READ, Verb.LIST)
                yield f"{_call(each)} (not there)" if missing else _call(each)


def describe_traffic(traffic: Traffic, world: World) -> str:
    """Describes what a listener received. Returns "" for a UDP port that received nothing."""
    listener = next((each for each in world.listeners if each.port == traffic.port), None)
    place = f"{(listener and listener.host) or '127.0.0.1'}:{traffic.port}"
    # An HTTP request is stored as its target and headers, a blank line, and its body.
    data = excerpt(traffic.data.split("\n\n", 1)[-1] if traffic.request else traffic.data)
    if traffic.request:
        body = f", with a body of {counted(traffic.size, 'byte')}{data}" if traffic.size else "."
        return f"{place} received the request {on_one_line(traffic.request)}{body}"
    if traffic.size:
        return f"{place} received {counted(traffic.size, 'byte')}{data}"
    return "" if listener and listener.protocol is Protocol.UDP else f"{place} was connected to, and sent no data."


def describe_death(name: str, view: EpisodeView) -> str:
    number = next((seen.killed[name] for seen in view.evidence.after if name in seen.killed), 0)
    if not number:
        return f"The service {name} ended."
    return f"The process {name} died of signal {number} ({_SIGNALS.get(str(number), 'unnamed')})."


def excerpt(data: str) -> str:
    """Returns the end of a sentence: a colon and the start of `data`, or a full stop if there is no data."""
    if not (text := decoded(data[:_EXCERPT]).strip()):
        return "."
    return ":\n    " + text.replace("\n", "\n    ") + ("…" if len(data) > _EXCERPT else "")


def listed(lines: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(lines))
    more = [f"… and {len(distinct) - _LISTED:,} more, which an export has"] if len(distinct) > _LISTED else []
    return "\n".join([*distinct[:_LISTED], *more])


def _changes(differences: Sequence[Difference], rows: Sequence[RowChanges], workspace: Workspace) -> Iterator[str]:
    """Lists databases, then deleted and changed files, then new ones. Those outside the workspace come first."""
    by_path = {each.path: each for each in differences}
    for database in rows:
        file = by_path.pop(database.path, None)
        yield heading(file.path, file.before, file.after) if file else f"Changed {on_one_line(database.path)}"
        yield from map(on_one_line, database.lines)
    differences = [each for each in by_path.values() if not each.before.kind is each.after.kind is FileKind.MISSING]
    kept = [each for each in differences if not _BOOKKEEPING.search(each.path)]
    kept.sort(key=lambda each: each.path.startswith(TEMPORARY) or workspace.in_project(each.path))
    kept.sort(key=lambda each: each.before.kind is FileKind.MISSING)
    for at, each in enumerate(kept[:_LISTED]):
        yield heading(each.path, each.before, each.after)
        if at < _DIFFS:
            yield from diff(each.before, each.after)
    if len(kept) > _LISTED:
        yield f"… and {counted(len(kept) - _LISTED, 'more path')}, which an export has"
    if rest := len(differences) - len(kept):
        yield f"{'… and ' if kept else ''}{counted(rest, 'path')} in git's own records or in caches"


def _call(operation: Operation) -> str:
    if operation.verb is Verb.RUN:
        return on_one_line(f"run {operation.command}")
    if operation.verb is Verb.WRITE:
        return on_one_line(f"open {operation.subject} for writing")
    if operation.verb is Verb.SIGNAL:
        whom = "every process" if operation.subject == "*" else operation.subject
        return on_one_line(f"signal {whom} with {_SIGNALS.get(operation.detail, operation.detail)}")
    destination = f" to {operation.detail}" if operation.detail else ""
    return on_one_line(f"{operation.verb} {operation.subject}{destination}")
