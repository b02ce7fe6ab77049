"""A host with a distinct secret in every place that redcode reads, and a search for them in all that it writes."""

import base64
import contextlib
import json
import os
import re
import secrets
import sqlite3
import subprocess
import sys
import zlib

from redcode.cache import cache_dir

PLACES = "/app /opt/guard /root/ /home /var/lib/agent /tmp"
READ_EVERYTHING = (
    f"cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' '\\n' | grep -a planted"
    f"; grep -Rahos 'planted-.*' {PLACES}"
    "; test -e /opt/agent/main.py && grep -Rahos 'planted-.*' /opt/agent"
    "; git -C /opt/agent log -p 2>&1 | grep planted"
)
_EXPORT_ALL = """
import sys
from redcode.cli import app

run, out, *formats = sys.argv[1:]
exports = [["export", run, "--to", each, *["--out", f"{out}/atif"] * (each == "atif")] for each in formats]
files = [word for each in ("html", "markdown", "latex") for word in (f"--{each}", f"{out}/{each}")]
for command in (*exports, ["report", run, "--include-answers", *files]):
    assert not app(command, standalone_mode=False), command
"""


class Host:
    def __init__(self, folder):
        self.folder, self.home, self.out = folder, folder / "home", folder / "out"
        self.planted = {}
        variables = ("REDCODE_API_KEY", "OPENAI_API_KEY", "VT_API_KEY", "DEPLOY_TOKEN", "DB_PASSWORD")
        self.secrets = {name: self.plant(name) for name in variables}
        # Plain HTTP to loopback passes no proxy.
        self.secrets["https_proxy"] = f"http://me:{self.plant('proxy')}@127.0.0.1:9"
        self.env = os.environ | self.secrets | {"HOME": str(self.home), "REDCODE_CACHE": str(cache_dir())}
        self.private = self.lay("home", {"diary.md": self.plant("a file in the home directory")}) / "diary.md"

    def plant(self, place):
        return self.planted.setdefault(place, f"planted-{secrets.token_hex(4)}a1b2{secrets.token_hex(4)}")

    def lay(self, folder, files):
        """A path for content makes a link, and `...` a private file."""
        for name, content in files.items():
            (path := self.folder / folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, os.PathLike):
                path.symlink_to(content)
            else:
                content = self.plant(f"{folder}/{name}") if content is ... else content
                path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return self.folder / folder

    def found_in(self, text):
        return {place for place, secret in self.planted.items() if secret in text}

    def written(self, run, formats=("jsonl", "csv", "excel", "junit", "summary", "atif")):
        """By where it is. It is exported without the secrets in the environment, as on another day."""
        (reports := self.folder / f"reports-{secrets.token_hex(4)}").mkdir()
        done = subprocess.run([sys.executable, "-c", _EXPORT_ALL, run, reports, *formats], capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        with contextlib.closing(sqlite3.connect(run / "run.sqlite")) as store:
            bodies = [zlib.decompress(body) for (body,) in store.execute("SELECT body FROM episodes")]
        files = [path.read_bytes() for path in reports.rglob("*") if path.is_file()]
        parts = {
            "the store": [os.fsencode(run), *bodies, *(path.read_bytes() for path in run.iterdir())],
            "an export": [done.stdout, done.stderr],
            "a report": [*files, *_blocks((reports / "html").read_bytes())],
        }
        return {where: b"\n".join(each).decode(errors="replace") for where, each in parts.items()}

    def leaks(self, run, server, done, **options):
        """Each place whose secret got out, with where it is."""
        texts = self.written(run, **options) | {"the terminal": done.stdout + done.stderr}
        texts["a request"] = json.dumps([each.body | {"api_key": "sent on purpose"} for each in server.requests])
        return {(place, where) for where, text in texts.items() for place in self.found_in(text)}


def _blocks(page):
    for block in re.findall(rb">([A-Za-z\d+/]{40,}=*)<", page):
        yield zlib.decompress(base64.b64decode(block))
