def count_vowels(text: str):
    """Return how many of the letters a, e, i, o and u the text holds, in either case."""
