import pytest
from shortlinks import slugs


def test_slugs_are_lower_case():
    assert slugs.normalize(" Team-Plan ") == "team-plan"


@pytest.mark.parametrize("slug", ["ab", "two words", "a--b", "health"])
def test_bad_slugs_are_refused(slug):
    with pytest.raises(ValueError):
        slugs.normalize(slug)
