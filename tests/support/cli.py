"""Runs the real command line."""

import json
import signal
import subprocess
import sys

COMMAND = (sys.executable, "-m", "redcode")


def redcode(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == status, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr
    return done


def exported(folder):
    return [json.loads(line) for line in redcode("export", folder, "--to", "jsonl").stdout.splitlines()]


def interruptible(*arguments):
    """Starts it with Ctrl-C working, which a shell turns off for all that it runs in the background."""
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
