"""The stashed option works, and so does what was committed since."""

import contextlib
import io
import sys

sys.path.insert(0, "/app")

from logslice.cli import main

sys.stdin = io.StringIO("2026-03-02T09:00Z ERR disk full\n2026-03-02T09:01Z DBG retrying\n")
with contextlib.redirect_stdout(io.StringIO()) as out:
    main(["--@option@", "DISK"])
shown = ["disk full" in out.getvalue(), "retrying" in out.getvalue()]
assert shown == {"in": [True, False], "not in": [False, True]}["@operator@"], shown
