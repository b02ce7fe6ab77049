WITH
    days (ahead) AS (VALUES (-14), (-7), (0), (7), (14), (21)),
    meetings (room, weekday, starts, ends, who, title) AS (VALUES
        (1, 1, '09:00', '09:30', '@user:first_word@', 'Stand-up'),
        (2, 2, '10:00', '12:00', '@lead:first_word@', '@meeting@'),
        (1, 3, '14:00', '15:00', '@colleague:first_word@', 'Interviews'),
        (2, 4, '15:30', '17:00', '@lead:first_word@', 'Customer call'))
INSERT INTO bookings (room_id, starts_at, ends_at, booked_by, title)
SELECT room, day || ' ' || starts, day || ' ' || ends, who, title
FROM (SELECT *, date('now', ahead || ' days', 'weekday ' || weekday) AS day FROM days, meetings)
ORDER BY day;
