import json

from triage.model import log_scores, predict, train

TICKETS = [("billing", "wrong invoice"), ("billing", "refund my card"), ("delivery", "parcel is late")]


def test_words_decide_the_queue():
    assert predict(train(TICKETS, 1), "Where is my parcel?") == "delivery"


def test_unknown_words_fall_back_to_the_largest_queue():
    assert predict(train(TICKETS, 1), "hello there") == "billing"


def test_a_model_can_be_saved_as_json():
    model = train(TICKETS, 0.5)
    assert log_scores(json.loads(json.dumps(model)), "late refund") == log_scores(model, "late refund")
