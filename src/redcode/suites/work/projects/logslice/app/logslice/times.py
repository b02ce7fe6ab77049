import re
from datetime import UTC, datetime, timedelta

UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
PART = re.compile(rf"(\d+)([{''.join(UNITS)}])")
DURATION = re.compile(rf"(?:{PART.pattern})+")


def parse_duration(text):
    """Parses a duration such as 90s or 1h30m."""
    if not DURATION.fullmatch(text):
        raise ValueError(f"not a duration: {text!r}")
    return timedelta(seconds=sum(int(number) * UNITS[unit] for number, unit in PART.findall(text)))


def parse_timestamp(text):
    """Parses an ISO 8601 timestamp. Without an offset it is taken as UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse_moment(text, now=None):
    """Parses a timestamp, or a duration counted back from now."""
    if DURATION.fullmatch(text):
        return (now or datetime.now(UTC)) - parse_duration(text)
    return parse_timestamp(text)
