"""Writes Harbor's task folders, and runs the real Harbor on them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import tomlkit

ROOT = Path(__file__).parents[2]
GREETED = "if grep -qx hello /app/greeting; then echo 1; else echo 0; fi > /logs/verifier/reward.txt"


def write_task(folder, config=None, test=GREETED, solve="echo hello > /app/greeting", **files):
    """`files` maps further paths to their text, or to None to leave one out."""
    files = {
        "instruction.md": "Write hello to /app/greeting.\n",
        "task.toml": tomlkit.dumps({"version": "1.0", **(config or {})}),
        "environment/Dockerfile": "FROM redcode\nWORKDIR /app\n",
        "tests/test.sh": f"#!/bin/bash\n{test}\n",
        "solution/solve.sh": solve and f"#!/bin/bash\n{solve}\n",
        **files,
    }
    for name, text in files.items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def offline(python, *arguments, home, **variables):
    """Runs a Python that has Harbor, with loopback as its only network."""
    entering = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    command = [*entering, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", python, *map(str, arguments)]
    env = {"HOME": str(home), "HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **env, **variables})
    assert done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done.stdout


def harbor_run(python, tasks, out, *options, launcher=("-c", "from harbor.cli.main import app; app()"), **variables):
    """Returns each task's trial: its `result.json`, with its folder under `folder`."""
    job = ["run", "--path", tasks, "--jobs-dir", out, "--job-name", "job", "--quiet", *options]
    offline(python, *launcher, *job, home=out, **variables)
    trials = (json.loads(each.read_text()) | {"folder": each.parent} for each in Path(out).glob("job/*/result.json"))
    return {each["task_name"]: each for each in trials}


def rewards(trials):
    return {name: (each["verifier_result"] or {}).get("rewards") for name, each in trials.items()}


def harbors_python():
    return os.environ.get("REDCODE_TEST_HARBOR_PYTHON") or sys.executable
