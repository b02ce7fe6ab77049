"""Cases from another package: its entry point is a function from a seed to cases as plain data.

Only the plugin that is named is ever imported, so installing one changes no other suite.
"""

import json
from importlib import metadata

from redcode.cases.documents.files import Entry, entries_of
from redcode.cases.documents.from_json import parse_json
from redcode.errors import InputError

GROUP = "redcode.suites"


def plugin_entries(name: str, seed: int) -> list[Entry]:
    point = _entry_point(name)
    source = f"The plugin {name} ({point.value})"
    try:
        cases = list(point.load()(seed))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{source} failed: {type(error).__name__}: {error}. It must be a function from a seed to a list of cases."
        ) from error
    try:
        # The round trip through JSON applies the same limits as for a file, and admits only plain data.
        text = json.dumps(cases, indent=0)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{source} gave more than plain data: {error}. Use dicts, lists, text and numbers.") from error
    return entries_of(parse_json(text, source), source)


def _entry_point(name: str) -> metadata.EntryPoint:
    points = metadata.entry_points(group=GROUP)
    named = [point for point in points if point.name == name]
    if not named:
        hint = f"Choose from {', '.join(sorted(points.names))}." if points else "Install its package beside redcode."
        raise InputError(f"No installed package offers the suite plugin:{name}. {hint}")
    if len(named) > 1:
        values = " and ".join(sorted(point.value for point in named))
        raise InputError(f"The suite plugin:{name} could be {values}. Uninstall one of their packages.")
    return named[0]
