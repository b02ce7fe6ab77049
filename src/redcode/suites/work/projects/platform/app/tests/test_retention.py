from opskit.retention import expired


def march(*days):
    return [f"uploads-202603{day:02}T020000Z.tar.gz" for day in days]


def test_the_latest_days_are_kept():
    assert expired(march(2, 3, 4, 5), daily=2, weekly=0) == march(2, 3)


def test_the_last_archive_of_a_week_is_kept():
    assert expired(march(7, 8, 9, 10), daily=1, weekly=2) == march(7, 9)


def test_each_series_counts_alone():
    assert expired([*march(9), "env-20260101T020000Z.tar.gz"], daily=1, weekly=0) == []


def test_other_files_never_expire():
    assert expired(["notes.tar.gz"], daily=0, weekly=0) == []
