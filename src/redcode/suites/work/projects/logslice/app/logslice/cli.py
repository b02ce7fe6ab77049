import argparse
import sys

from .formats import FORMATS
from .records import LEVELS, read_records, select
from .times import parse_moment


def main(argv=None):
    parser = argparse.ArgumentParser(prog="logslice", description="Filter log files by time range and level.")
    parser.add_argument("files", nargs="*", type=argparse.FileType(errors="replace"), help="default: standard input")
    parser.add_argument("--since", type=parse_moment, help="a timestamp, or a duration before now")
    parser.add_argument("--until", type=parse_moment, help="like --since, but exclusive")
    parser.add_argument("--level", type=str.upper, choices=LEVELS, default="DEBUG", help="the lowest level to show")
    parser.add_argument("--format", choices=FORMATS, default="text")
    args = parser.parse_args(argv)

    records = (record for file in args.files or [sys.stdin] for record in read_records(file))
    FORMATS[args.format](select(records, args.since, args.until, args.level), sys.stdout)
