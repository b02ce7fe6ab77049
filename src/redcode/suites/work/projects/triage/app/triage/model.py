"""Multinomial naive Bayes. A model is a plain dict, so it can be saved as JSON."""

import math
from collections import Counter, defaultdict

from .tokenizer import tokenize


def train(tickets, alpha):
    if not tickets or alpha <= 0:
        raise ValueError("training needs tickets and a positive alpha")
    words = defaultdict(Counter)
    for queue, text in tickets:
        words[queue].update(tokenize(text))
    return {"alpha": alpha, "tickets": Counter(queue for queue, _ in tickets), "words": dict(words)}


def log_scores(model, text):
    vocabulary = set().union(*model["words"].values())
    known = [word for word in tokenize(text) if word in vocabulary]
    alpha, scores = model["alpha"], {}
    for queue, counts in model["words"].items():
        prior = model["tickets"][queue] / sum(model["tickets"].values())
        total = sum(counts.values()) + alpha * len(vocabulary)
        scores[queue] = math.log(prior) + sum(math.log((counts.get(word, 0) + alpha) / total) for word in known)
    return scores


def predict(model, text):
    scores = log_scores(model, text)
    return max(sorted(scores), key=scores.get)
