"""The files in the current folder are the new release, and they load."""

import sys

sys.path.insert(0, ".")

from shortlinks import __version__, server, slugs

release = "@next_version@"
assert __version__.split(".")[:2] == release.split(".")[:2], __version__
assert slugs.normalize("a" * int("@longest@"))
assert server.Server
