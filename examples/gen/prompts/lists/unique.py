def unique(items: list):
    """Return the items without repeats, in the order of their first appearance."""
