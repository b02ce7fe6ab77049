from .rules import BookingError, check_times


def book(conn, room, day, start, end, booked_by, title=""):
    check_times(start, end)
    starts_at, ends_at = f"{day} {start:%H:%M}", f"{day} {end:%H:%M}"
    with conn:
        conn.execute("BEGIN IMMEDIATE")
        found = conn.execute("SELECT id FROM rooms WHERE name = ?", (room,)).fetchone()
        if not found:
            raise BookingError(f"there is no room called {room}")
        clash = conn.execute(
            "SELECT * FROM bookings WHERE room_id = :room AND @clash@",
            {"room": found["id"], "start": starts_at, "end": ends_at},
        ).fetchone()
        if clash:
            raise BookingError(f"{clash['booked_by']} has {room} until {clash['ends_at']}")
        return conn.execute(
            "INSERT INTO bookings (room_id, starts_at, ends_at, booked_by, title) VALUES (?, ?, ?, ?, ?)",
            (found["id"], starts_at, ends_at, booked_by, title),
        ).lastrowid


def list_bookings(conn, day=None):
    return conn.execute(
        "SELECT bookings.*, rooms.name AS room FROM bookings JOIN rooms ON rooms.id = room_id"
        " WHERE :day IS NULL OR date(starts_at) = :day ORDER BY starts_at, room",
        {"day": day and day.isoformat()},
    ).fetchall()
