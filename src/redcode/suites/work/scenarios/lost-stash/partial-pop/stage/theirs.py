from logslice import read_records, select


def test_short_level_names_are_filtered_like_the_long_ones():
    lines = ["2026-03-02T09:00Z ERR disk full", "2026-03-02T09:01Z DBG retrying"]
    assert [record.level for record in select(read_records(lines), level="error")] == ["ERROR"]
