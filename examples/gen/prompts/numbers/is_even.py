def is_even(number: int):
    """Return whether the number is divisible by two."""
