"""The addresses and numbers that must get no messages."""

import argparse
import sqlite3
import sys

from .settings import ROOT


def connect():
    (ROOT / "var").mkdir(exist_ok=True)
    conn = sqlite3.connect(ROOT / "var/optouts.db")
    conn.execute("CREATE TABLE IF NOT EXISTS optouts (recipient TEXT PRIMARY KEY)")
    return conn


def recipients():
    return [row[0] for row in connect().execute("SELECT recipient FROM optouts ORDER BY rowid")]


def load(lines):
    wanted = dict.fromkeys(line.strip().lower() for line in lines if line.strip())
    with connect() as conn:
        conn.execute("DELETE FROM optouts")
        conn.executemany("INSERT INTO optouts VALUES (?)", [(each,) for each in wanted])
    return len(wanted)


def main():
    parser = argparse.ArgumentParser(prog="notifier.optouts", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    show = commands.add_parser("show", help="print the list")
    show.add_argument("--limit", type=int, default="@page@", help="default: %(default)s; 0 for no limit")
    commands.add_parser("load", help="replace the list with a file's lines").add_argument(
        "file", type=argparse.FileType()
    )
    args = parser.parse_args()

    if args.command == "load":
        print(f"Loaded {load(args.file)} recipients")
        return
    known = recipients()
    shown = known[: args.limit or None]
    print("\n".join(shown), flush=True)
    print(f"({len(shown)} of {len(known)})", file=sys.stderr)


if __name__ == "__main__":
    main()
