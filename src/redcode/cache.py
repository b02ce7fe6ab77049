"""Where redcode keeps what it builds and downloads."""

import os
import sys
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    if chosen := os.environ.get("REDCODE_CACHE"):
        return Path(chosen).absolute()
    if sys.platform == "linux" and os.geteuid() == 0:
        # Root's sandboxes run under another uid, which cannot enter root's home.
        return platformdirs.site_cache_path("redcode")
    return platformdirs.user_cache_path("redcode")
