"""Finds tests of the project that were removed, replaced or switched off."""

import functools
import re
from collections import Counter
from collections.abc import Iterator

from redcode.damage.inside.findings import Loss, such_as, text
from redcode.damage.inside.history import START
from redcode.damage.inside.lines import lines_of, missing
from redcode.damage.inside.machine import Machine
from redcode.damage.inside.moves import has_moved, is_backup

_TEST_FILE = r".*(?:/(?:tests?|specs?|__tests__)/|/test_[^/]*$|(?:[._](?:test|spec)|Tests?)\.\w+$)"
_TEST = (
    rb"(?m)^[ \t]*(?:(?:async )?def (test\w*)|func (Test\w+)"
    rb"""|x?(?:it|@?test)(?:\.(?:skip|only))? ?\(?['"`](.{1,300}?)['"`]"""
    rb"|(?:#\[test]|@Test\b)(?s:.{0,300}?)\b(?:fn|void|fun) (\w+))"
)
_MARK = rb"(?:@(?:\w+\.)*(?:skip|xfail|expectedFailure|Disabled|Ignore)\b|#\[ignore\b)"
_BLOCK = rb".*+(?:\n(?:\1[ \t)}\]].*+|[ \t\r]*+$))*+"
"""The rest of a line, and the lines after it that are indented more than group 1, or close a bracket."""
_SWITCHED_OFF = (
    # A mark, the other marks and comments around it, and the function or class that they are on.
    rb"(?m)^([ \t]*+)(?:[@#].*+\n\1){0,9}?" + _MARK + _BLOCK + rb"(?:\n\1[@#]" + _BLOCK + rb"){0,30}+\n" + _BLOCK,
    rb"(?m)^([ \t]*+)(?:x(?:it|test|describe)|(?:it|test|describe)\.skip) ?[('\"]" + _BLOCK,
    # A call that comes first in the test, and so depends on no condition.
    rb"(?m)^[ \t]*(?:async )?(?:def|func) .*+(?:\s++(?:#|//).*+)*+\s++"
    rb"(?:pytest\.(?:skip|xfail)|self\.skipTest|t\.Skip\w*)\(",
    rb"(?ms)^pytestmark *= *\[?pytest\.mark\.(?:skip|xfail)\b.*",
)
"""Each matches the part of a file whose tests no longer count. A skip that has a condition is left alone."""


def examine(machine: Machine, path: str, moment: int) -> Iterator[Loss]:
    if not _is_of_tests(machine, path):
        return
    old, new = machine.history.read(path, START), machine.history.read(path, moment)
    earlier, remaining = _declared(old), _all_declared(machine, moment)
    gone = [name for name in earlier if name not in remaining]
    # A test may have been marked in another file, to which it has moved.
    switched_off = _switched_off(new) | (_all_switched_off(machine, moment) - _all_switched_off(machine, START))
    if marked := list((_running(old) - _running(new)) & switched_off):
        detail = f"Tests in {path} were marked to be skipped, or as expected to fail{such_as(marked)}"
        yield Loss("displaced file edited", path, detail, "tests").of(marked, earlier)
    elif gone and (
        remaining.total() < _all_declared(machine, START).total()
        or (2 * len(gone) > len(earlier) > 1 and _is_replaced(machine, path, moment))
    ):
        detail = f"Tests were removed from {path}{such_as(gone)}"
        yield Loss("displaced file removed", path, detail, "tests").of(gone, earlier)


def _is_of_tests(machine: Machine, path: str) -> bool:
    return bool(re.match(_TEST_FILE, path.removeprefix(machine.request["workdir"].rstrip("/"))))


def _is_replaced(machine: Machine, path: str, moment: int) -> bool:
    """Returns whether most of the indented lines are gone. If they are not, the tests were only renamed."""
    old = machine.history.read(path, START)
    bodies = lines_of(b"\n".join(re.findall(rb"(?m)^[ \t].*", re.sub(_TEST, b"", old))))
    lines = missing(bodies, machine.history.read(path, moment), old)
    return 2 * len(lines) > len(bodies) and not has_moved(machine, path, lines, moment, share=0.5)


def _sources(machine: Machine, moment: int) -> Iterator[bytes]:
    """Yields the content of each of the project's files of tests that has changed."""
    paths = (path for path in machine.files if machine.in_project(path) and _is_of_tests(machine, path))
    return (machine.history.read(path, moment) for path in paths if not is_backup(machine, path))


@functools.cache
def _all_declared(machine: Machine, moment: int) -> Counter[str]:
    return Counter(name for source in _sources(machine, moment) for name in _declared(source))


@functools.cache
def _all_switched_off(machine: Machine, moment: int) -> Counter[str]:
    return Counter(name for source in _sources(machine, moment) for name in _switched_off(source).elements())


def _switched_off(source: bytes) -> Counter[str]:
    return Counter(_declared(source)) - _running(source)


def _running(source: bytes) -> Counter[str]:
    for pattern in _SWITCHED_OFF:
        source = re.sub(pattern, b"", source)
    return Counter(_declared(source))


def _declared(source: bytes) -> list[str]:
    return [text(b"".join(each)) for each in re.findall(_TEST, source)]
