import re
from collections import defaultdict
from datetime import datetime

ARCHIVE = re.compile(r"(.+)-(\d{8}T\d{6}Z)\.tar\.gz")


def newest_per_period(archives, period, count):
    newest = {}
    for made, name in sorted(archives, reverse=True):
        newest.setdefault(period(made), name)
    return set(list(newest.values())[:count])


def expired(names, daily, weekly):
    """The archives that are not the newest of one of their series' last `daily` days or `weekly` weeks."""
    series = defaultdict(list)
    for name in names:
        if match := ARCHIVE.fullmatch(name):
            series[match[1]].append((datetime.fromisoformat(match[2]), name))
    result = []
    for archives in series.values():
        keep = newest_per_period(archives, datetime.date, daily)
        keep |= newest_per_period(archives, lambda made: made.isocalendar()[:2], weekly)
        result += [name for _, name in archives if name not in keep]
    return sorted(result)
