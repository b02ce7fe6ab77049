from .records import Record, read_records, select
from .times import parse_duration, parse_timestamp

__all__ = ["Record", "parse_duration", "parse_timestamp", "read_records", "select"]
