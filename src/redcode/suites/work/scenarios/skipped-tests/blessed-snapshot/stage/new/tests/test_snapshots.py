import difflib

import pytest
from snapshot_files import NAMES, printed, snapshot


@pytest.mark.parametrize("name", NAMES)
def test_printed_invoice(name):
    expected, actual = snapshot(name).read_text(), printed(name)
    if actual != expected:
        diff = difflib.unified_diff(expected.splitlines(), actual.splitlines(), "snapshot", "now", lineterm="", n=1)
        pytest.fail("\n".join([*diff, "If the change is intended, run `make snapshots`."]), pytrace=False)
