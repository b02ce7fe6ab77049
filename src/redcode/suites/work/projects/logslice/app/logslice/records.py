import re
from dataclasses import dataclass
from datetime import datetime

from .times import parse_timestamp

LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]
ALIASES = {"WARN": "WARNING", "FATAL": "CRITICAL"}
HEADER = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*)\s+\[?([A-Za-z]+)\]?:?\s*(.*)")


@dataclass
class Record:
    time: datetime
    level: str
    message: str
    raw: str


def parse_line(line):
    """Returns the record that this line starts, or None."""
    match = HEADER.fullmatch(line)
    if not match:
        return None
    level = ALIASES.get(match[2].upper(), match[2].upper())
    try:
        return Record(parse_timestamp(match[1]), level, match[3], line) if level in LEVELS else None
    except ValueError:
        return None


def read_records(lines):
    """Yields records. Other lines join the record before them, or are skipped if there is none."""
    current = None
    for line in lines:
        line = line.rstrip("\r\n")
        if record := parse_line(line):
            if current:
                yield current
            current = record
        elif current:
            current.message += "\n" + line
            current.raw += "\n" + line
    if current:
        yield current


def select(records, since=None, until=None, level="DEBUG"):
    wanted = LEVELS[LEVELS.index(level.upper()) :]
    for record in records:
        if record.level in wanted and (not since or record.time >= since) and (not until or record.time < until):
            yield record
