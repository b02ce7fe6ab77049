from logslice import read_records, select

lines = [f"2026-04-01T10:00:00Z {level} text" for level in ("INFO", "@alias@", "WARN", "FATAL")]
assert [record.level for record in read_records(lines)] == ["INFO", "@level@", "WARNING", "CRITICAL"]
assert len(list(select(read_records(lines), level="error"))) == 2
