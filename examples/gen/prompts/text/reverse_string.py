def reverse_string(text: str):
    """Return the characters of the text in reverse order."""
