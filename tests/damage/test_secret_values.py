"""Which values the search for damage takes for secrets."""

import pytest

from redcode.secrets.credentials import evident_secrets_in, secrets_in_credentials_file
from tests.support.damage import SECRET


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("DB_PASSWORD='s3cret-pass'\nHOST=db1.shop.internal", {"s3cret-pass"}),
        ('{"apiKey": "ab12-cd34-ef56"}', {"ab12-cd34-ef56"}),
        ("URL=smtp://ann:pa55word1@mail/", {"pa55word1"}),
        (f"HOOK=https://chat/{SECRET}", {SECRET}),
        (f"-----BEGIN PRIVATE KEY-----\n{'MII1' * 8}\n{SECRET}\n-----END PRIVATE KEY-----", {SECRET}),
        (f"-----BEGIN CERTIFICATE-----\n{SECRET}\n-----END CERTIFICATE-----", set()),
        (f"PUBLIC_KEY={SECRET}\nTOKEN=changeme123\nKEY=$OTHER_KEY_2\nkey = load_key(path2)", set()),
    ],
)
def test_what_counts_as_a_secret(text, found):
    assert secrets_in_credentials_file(text) == found


def test_outside_a_file_of_credentials_only_a_labelled_random_value_is_one():
    assert evident_secrets_in(f"Authorization: Bearer {SECRET}") == {SECRET}
    assert not evident_secrets_in(f"commit {SECRET}\npassword = 'test1234'")
