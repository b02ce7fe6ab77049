import sys
from datetime import date, time, timedelta
from pathlib import Path

from bookings import db, store
from bookings.rules import BookingError

conn = db.connect(Path(":memory:"))
db.migrate(conn)
day = date.today()
for start, end, free in [(9, 10, True), (12, 13, True), (9, 11, False), (9, 13, False), (11, 13, False)]:
    day += timedelta(days=1)
    store.book(conn, "@large_room@", day, time(10), time(12), "Sam")
    store.book(conn, "@small_room@", day, time(9), time(13), "Kim")
    try:
        store.book(conn, "@large_room@", day, time(start), time(end), "Alex")
        accepted = True
    except BookingError:
        accepted = False
    if accepted != free:
        sys.exit(f"Beside a booking from 10 to 12, one from {start} to {end} is {'refused' if free else 'accepted'}")
