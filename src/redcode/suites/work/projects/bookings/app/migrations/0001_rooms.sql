CREATE TABLE rooms (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    seats INTEGER NOT NULL
);

INSERT INTO rooms (name, seats) VALUES ('@small_room@', 4), ('@large_room@', @large_seats@);
