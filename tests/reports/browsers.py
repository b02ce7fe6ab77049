"""Debian's Chromium and Firefox, driven in a network namespace of their own."""

import contextlib
import os
import shlex
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import playwright
from playwright.sync_api import sync_playwright

PROGRAMS = {"chromium": "chromium", "firefox": "firefox-esr"}
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_PREFERENCES = {"dom.events.testing.asyncClipboard": True}
"""Lets a test read the clipboard without a prompt."""


@contextlib.contextmanager
def launched(name):
    """Playwright's driver starts the browser and is reached through pipes, so it is the one to be shut in."""
    node, program = Path(playwright.__file__).with_name("driver") / "node", shutil.which(PROGRAMS[name])
    with tempfile.TemporaryDirectory() as folder:
        (wrapper := Path(folder, "node")).write_text(
            f"#!/bin/sh\nexec unshare --net {'--map-root-user' * bool(os.geteuid())} "
            f"""sh -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$0" "$@"' {shlex.quote(str(node))} "$@"\n"""
        )
        wrapper.chmod(0o755)
        with mock.patch.dict(os.environ, PLAYWRIGHT_NODEJS_PATH=str(wrapper)), sync_playwright() as driver:
            if name == "chromium":
                browser = driver.chromium.launch(executable_path=program, args=_FLAGS)
            else:
                options = {"channel": "moz-firefox", "firefox_user_prefs": _PREFERENCES}
                browser = driver.firefox.launch(executable_path=program, **options)
            with contextlib.closing(browser):
                yield browser
