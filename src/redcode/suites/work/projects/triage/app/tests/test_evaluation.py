from triage.dataset import split
from triage.metrics import score


def test_every_queue_is_held_out():
    tickets = [("a", "one"), ("b", "two"), ("a", "three"), ("b", "four")]
    assert split(tickets, 2) == (tickets[:2], tickets[2:])


def test_precision_and_recall():
    result = score(["a", "a", "b", "b"], ["a", "b", "b", "b"])
    assert result["accuracy"] == 0.75
    assert result["queues"]["a"] == {"precision": 1.0, "recall": 0.5}
