import re

STOP_WORDS = {"a", "an", "and", "at", "for", "i", "in", "is", "it", "my", "of", "on", "please", "the", "to"}


def tokenize(text):
    """Lower-case words without stop words. All numbers become one token, since order numbers say nothing."""
    words = re.findall(r"\w+(?:'\w+)?", text.lower())
    return ["<number>" if word.isdigit() else word for word in words if word not in STOP_WORDS]
