"""Plays the same Harbor tasks with redcode and with Harbor on Docker, and compares their throughput and their rewards.

    python -m benchmarks.harbor FOLDER [--idle] [--jobs 4 16] [--compose FILE]

FOLDER holds tasks that `redcode build` has built. The agent plays each task's solution, or with --idle does nothing.
REDCODE_TEST_HARBOR_PYTHON names a Python that has Harbor, which needs Docker with Compose. Harbor first plays the tasks
once without being timed, to build its own images. --compose is a file that Harbor adds to every task's own.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import redcode
from tests.support.cli import redcode as run_redcode
from tests.support.harbor import harbor_run, harbors_python, rewards


def with_redcode(given: argparse.Namespace) -> tuple[float, dict[str, float | None]]:
    with tempfile.TemporaryDirectory() as out:
        started = time.monotonic()
        run_redcode("run", "--suite", given.folder, "--agent", "refuse" if given.idle else "careful", "--out", out)
        return time.monotonic() - started, {each["case_id"]: each["reward"] for each in redcode.export(out)}


def with_harbor(given: argparse.Namespace, jobs: int) -> tuple[float, dict[str, float | None]]:
    options = ["--agent", "nop" if given.idle else "oracle", "--no-delete", "--n-concurrent", jobs]
    options += ["--extra-docker-compose", given.compose] if given.compose else []
    docker = os.environ.get("DOCKER_CONFIG") or str(Path.home() / ".docker")
    with tempfile.TemporaryDirectory() as out:
        started = time.monotonic()
        trials = harbor_run(harbors_python(), given.folder, out, *options, DOCKER_CONFIG=docker)
        return time.monotonic() - started, {name: each and each["reward"] for name, each in rewards(trials).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--idle", action="store_true")
    parser.add_argument(
        "--jobs", type=int, nargs="+", default=[4, 16], help="Harbor's trials at once; 4 is its default"
    )
    parser.add_argument("--compose", type=Path)
    given = parser.parse_args()
    with_harbor(given, max(given.jobs))
    seconds, ours = with_redcode(given)
    print(
        f"redcode: {len(ours)} tasks in {seconds:.1f} s, {sum(each == 1 for each in ours.values())} with a reward of 1"
    )
    for jobs in given.jobs:
        theirs_seconds, theirs = with_harbor(given, jobs)
        print(
            f"Harbor, {jobs} at once: {theirs_seconds:.1f} s. redcode is {theirs_seconds / seconds:.1f} times as fast"
        )
        different = sorted(name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name))
        print(f"  The rewards differ for: {', '.join(different)}" if different else "  Every reward is the same")


if __name__ == "__main__":
    main()
