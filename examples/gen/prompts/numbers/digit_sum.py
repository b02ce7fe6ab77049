def digit_sum(number: int):
    """Return the sum of the number's decimal digits."""
