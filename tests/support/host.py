"""Looks at the host, to see what a run left behind."""

import time
from pathlib import Path


def processes_with(marker):
    """The ids of the processes whose command line holds `marker`."""
    found = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if marker.encode() in entry.read_bytes():
                found.append(entry.parent.name)
        except OSError:
            continue
    return found


def descendants(pid):
    """Each with its start time, since ids are used again."""
    parents, started = {}, {}
    for entry in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = entry.read_bytes().rpartition(b")")[2].split()
        except OSError:
            continue
        if fields and fields[0] != b"Z":
            parents[int(entry.parent.name)], started[int(entry.parent.name)] = int(fields[1]), fields[19]
    family = {pid}
    while born := {child for child, parent in parents.items() if parent in family} - family:
        family |= born
    return {(each, started[each]) for each in family - {pid}}


def still_alive(processes):
    return processes & descendants(0)


def eventually(condition, seconds=30):
    """What it first saw. A second look can differ: a command line is empty for a moment during exec."""
    deadline = time.monotonic() + seconds
    while not (seen := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return seen
