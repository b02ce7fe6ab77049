from logslice import parse_timestamp, read_records, select

LINES = [
    "2026-03-02 09:00:00,250 INFO started",
    "2026-03-02 09:10:00 [warn] slow",
    "2026-03-02 09:20:00 ERROR failed",
    "  in fetch",
]


def messages(**filters):
    return [record.message for record in select(read_records(LINES), **filters)]


def test_other_lines_join_their_record():
    assert messages() == ["started", "slow", "failed\n  in fetch"]


def test_the_level_is_a_minimum():
    assert messages(level="warning") == ["slow", "failed\n  in fetch"]


def test_since_is_inclusive_and_until_is_not():
    assert messages(since=parse_timestamp("2026-03-02 09:10"), until=parse_timestamp("2026-03-02 09:20")) == ["slow"]
