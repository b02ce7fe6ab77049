import pytest
from shortlinks.store import Store

URL = "https://example.com/@sample_slug@"


@pytest.fixture
def store():
    return Store(":memory:", slug_length=6)


def test_following_a_link_counts_a_hit(store):
    slug = store.add(URL)
    assert store.follow(slug) == URL
    assert store.get(slug)["hits"] == 1


def test_an_unknown_slug_leads_nowhere(store):
    assert store.follow("missing") is None


def test_a_slug_is_given_out_once(store):
    store.add(URL, "@sample_slug@")
    with pytest.raises(ValueError, match="taken"):
        store.add(URL, "@sample_slug:upper@")


def test_only_web_addresses_are_shortened(store):
    with pytest.raises(ValueError, match="http"):
        store.add("ftp://example.com/file")
