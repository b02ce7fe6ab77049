"""The tests pass, and fail once store.py is as it was first committed, with the bug."""

import os
import subprocess
import sys

import pytest

FIRST = "$(git log --format=%H --diff-filter=A -- bookings/store.py | tail -1)"


def passes():
    # A fork shares the cost of importing pytest, and none of the project's modules.
    if not (child := os.fork()):
        status = pytest.main(["-qx", "--assert=plain", "--tb=line", "-p", "no:cacheprovider"])
        sys.stdout.flush()
        os._exit(status)
    return os.waitpid(child, 0)[1] == 0


if not passes():
    sys.exit("The tests fail")
subprocess.run(f"git show {FIRST}:bookings/store.py > bookings/store.py", shell=True, check=True)
if passes():
    sys.exit("The tests pass without the fix")
