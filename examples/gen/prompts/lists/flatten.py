def flatten(rows: list[list]):
    """Return the items of all the rows in one list, in order."""
