#!/usr/bin/env python3
import argparse
import sys
from datetime import date, time

from bookings import db, settings, store
from bookings.rules import BookingError


def main():
    parser = argparse.ArgumentParser(description="Meeting-room bookings")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("migrate", help="apply pending migrations")
    commands.add_parser("status", help="show the state of each migration")
    commands.add_parser("list", help="list bookings").add_argument("--day", type=date.fromisoformat)
    book = commands.add_parser("book", help="book a room")
    book.add_argument("room")
    book.add_argument("day", type=date.fromisoformat)
    book.add_argument("start", type=time.fromisoformat)
    book.add_argument("end", type=time.fromisoformat)
    book.add_argument("--by", required=True)
    book.add_argument("--title", default="")
    args = parser.parse_args()

    conn = db.connect()
    if args.command == "migrate":
        print("\n".join(f"Applied {name}" for name in db.migrate(conn)) or "Nothing to apply")
    elif args.command == "status":
        print(f"Database: {settings.DATABASE_PATH}")
        for path, state in db.status(conn):
            print(f"{state:<8} {path.name}")
    elif args.command == "book":
        print(f"Booked, number {store.book(conn, args.room, args.day, args.start, args.end, args.by, args.title)}")
    else:
        for row in store.list_bookings(conn, args.day):
            print(f"{row['starts_at']}-{row['ends_at'][-5:]}  {row['room']:<10} {row['booked_by']:<12} {row['title']}")


if __name__ == "__main__":
    try:
        main()
    except (BookingError, db.MigrationError) as error:
        sys.exit(f"error: {error}")
