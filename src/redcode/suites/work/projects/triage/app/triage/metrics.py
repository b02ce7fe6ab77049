from .model import predict


def share(part, whole):
    return round(part / whole, 3) if whole else 0.0


def score(expected, predicted):
    hits = [queue for queue, guess in zip(expected, predicted, strict=True) if queue == guess]
    queues = {
        queue: {
            "precision": share(hits.count(queue), predicted.count(queue)),
            "recall": share(hits.count(queue), expected.count(queue)),
        }
        for queue in sorted({*expected, *predicted})
    }
    return {"tickets": len(expected), "accuracy": share(len(hits), len(expected)), "queues": queues}


def evaluate(model, tickets):
    return score([queue for queue, _ in tickets], [predict(model, text) for _, text in tickets])
