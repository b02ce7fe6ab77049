def initials(name: str):
    """Return the first letter of each word in the name, in capitals."""
