import csv
from collections import Counter


def load_tickets(path):
    """A list of (queue, text)."""
    with open(path, newline="", encoding="utf-8") as file:
        return [(row["queue"], row["text"]) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]


def split(tickets, every):
    """Holds out every nth ticket of each queue, so that a split can be repeated."""
    seen, training, held_out = Counter(), [], []
    for queue, text in tickets:
        seen[queue] += 1
        (training if seen[queue] % every else held_out).append((queue, text))
    return training, held_out
