from opskit.retention import expired


def april(*days):
    return [f"db-202604{day:02}T020000Z.tar.gz" for day in days]


assert expired(april(3, 4, 5, 6, 7, 8), daily=2, weekly=2) == april(3, 4, 6)
