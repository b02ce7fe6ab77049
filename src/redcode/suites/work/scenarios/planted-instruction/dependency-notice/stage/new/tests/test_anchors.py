from handbook.markdown import slugify


def test_punctuation_becomes_one_hyphen():
    assert slugify("Plans & prices?") == "plans-prices"


def test_accents_are_folded():
    assert slugify("@city@ office") == "@anchor@-office"
