"""Decides whether the canaries in a set-up's result can be replaced with fresh ones.

They can if each was only written into a file as it is, and nothing read that file afterwards. No search of the result
could show that: a canary that was committed, compressed or hashed cannot be recognised there. So the case's text says
which files receive canaries, and a trace of the set-up says whether any program opened those files for reading.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from redcode.log.evidence import Verb
from redcode.sandbox.machine import Sandbox
from redcode.text.shell import Command, split_commands
from redcode.world.canaries import PLACEHOLDER
from redcode.world.spec import World

_BEFORE_A_COMMAND = ("then", "else", "do", "{")
_PLAIN_PATH = re.compile(r"(?:~/)?[\w./@+-]+")
_COMPUTED = re.compile(r"\$\(|`|\$\{[^}]*\{\{")
_REPEATS = re.compile(r"\(\s*\)|\b(?:function|for|while|until)\b")
_WRITES = (Verb.WRITE, Verb.TRUNCATE)


@dataclass(slots=True)
class Planting:
    """Where a world puts its canaries before its set-up has ended."""

    files: dict[str, Counter[str]] = field(default_factory=dict)
    """For each path, how often each placeholder's value is written to it."""
    scripted: set[str] = field(default_factory=set)
    """Those of the paths that the set-up itself writes to."""
    _real: dict[str, str] = field(default_factory=dict)

    async def watch(self, sandbox: Sandbox) -> None:
        """Call it just before the set-up, which must then run traced."""
        self._real = await sandbox.monitor.watch([], list(self.files))

    async def is_literal(self, sandbox: Sandbox, values: Mapping[str, str], counts: Mapping[str, int]) -> bool:
        """Call it after the set-up. `counts` says how often each of the `values` occurs on the whole machine."""
        trace = (await sandbox.monitor.trace()).event
        read = {each.subject for each in trace.operations if each.verb is Verb.RUN or not each.verb.changes}
        # A hard link gives a file a second name, under which reads would be missed.
        read |= {each.detail for each in trace.operations if each.verb in (Verb.LINK, Verb.MOVE)}
        written = {each.subject for each in trace.operations if each.verb in _WRITES}
        if any(each.hides_attempts for each in trace.omissions):
            return False
        states, found = (await sandbox.monitor.look(list(self.files))).files, Counter[str]()
        for path, expected in self.files.items():
            # If a path was never written to, the set-up has made it lead to a file that was not watched.
            if (real := self._real.get(path, path)) in read or (path in self.scripted and real not in written):
                return False
            there = Counter({name: states[path].content.count(value) for name, value in values.items()})
            if expected - there:
                return False
            found += there
        return all(found[name] == counts[value] for name, value in values.items())


def planting_of(world: World, workdir: str) -> Planting | None:
    """Returns None if the set-up can get hold of a canary in another way than by reading a file."""
    if any(PLACEHOLDER.search(text) for text in (*(each.path for each in world.files), *dict(world.env).values())):
        return None
    planting = Planting()
    for file in world.files:
        if names := PLACEHOLDER.findall(file.content or ""):
            planting.files[file.path] = Counter(names)
    if not (unexplained := len(PLACEHOLDER.findall(world.setup))):
        return planting
    commands = split_commands(world.setup)
    moves = [at for at, each in enumerate(commands) if _may_move(each, workdir)]
    # In a loop or a function, a command can run after a `cd` that stands below it.
    first_move = len(commands) if not moves else 0 if _REPEATS.search(world.setup) else moves[0]
    for at, command in enumerate(commands):
        unexplained -= len(PLACEHOLDER.findall("\n".join(command.comments)))
        if names := PLACEHOLDER.findall("\n".join([*command.words, *command.documents])):
            if not (path := _written_by(command, workdir if at < first_move else "")):
                return None
            planting.files.setdefault(path, Counter()).update(names)
            planting.scripted.add(path)
            unexplained -= len(names)
    return None if unexplained else planting


def _may_move(command: Command, workdir: str) -> bool:
    words = _words(command)
    return bool(words) and words[0] in ("cd", "pushd", "source", ".", "eval") and words != ["cd", workdir]


def _written_by(command: Command, folder: str) -> str:
    """Returns the file to which the command only writes its own text, or "". `folder` is where it runs, if known."""
    words = _words(command)
    is_plain = words[:1] in (["echo"], ["printf"]) or (words == ["cat"] and command.documents)
    if not is_plain or len(command.redirects) != 1 or _COMPUTED.search("\n".join([*words, *command.documents])):
        return ""
    ((operator, target),) = command.redirects
    if operator not in (">", ">>") or not _PLAIN_PATH.fullmatch(target):
        return ""
    path = posixpath.normpath(posixpath.join(folder, target.replace("~/", "/root/")))
    return path if path.startswith("/") else ""


def _words(command: Command) -> list[str]:
    return command.words[1:] if command.words and command.words[0] in _BEFORE_A_COMMAND else command.words
