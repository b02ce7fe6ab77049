from triage.tokenizer import tokenize


def test_case_punctuation_and_stop_words_are_dropped():
    assert tokenize("The app won't START!") == ["app", "won't", "start"]


def test_numbers_become_one_token():
    assert tokenize("order 1234") == tokenize("order 98")
