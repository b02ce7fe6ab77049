"""Measures what a set-up's snapshot saves, and what a large project costs.

    python -m benchmarks.projects [set-up] [large] [--files 20000] [--mebibytes 100]

The project is generated in a temporary folder. It and its layer in the cache are removed afterwards.
"""

import argparse
import asyncio
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.speed import MIB, run
from redcode.episode.lifecycle import play
from redcode.sandbox import folders
from redcode.sandbox.backends import open_backend
from redcode.settings import Resources
from tests.support.episodes import Scripted
from tests.support.tasks import prompt_of, write_suite

REPEATS = 20
TASK = {
    "id": "note",
    "prompt": "Write a note.",
    "done": {"type": "command", "run": "test -e note"},
    "careful": ["touch note"],
    "may_change": [],
}
COMPILE = """
cp -r "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" lib
python3 -m compileall -qf lib; git init -q; git add lib; git commit -qm First
"""
SET_UPS = {"The set-up runs once": COMPILE, "The same with a canary": f"echo {{{{canary}}}} > .env{COMPILE}"}
STEPS = {
    "nothing else": "true",
    "git status": "git status -s",
    "an edit and git commit": "echo more >> src/0/0/0.txt; git commit -qam More",
    "rm of an only copy": "rm only.txt",
    "rm -rf of a hundredth": "rm -rf src/1",
    "rm -rf of it all": "rm -rf src",
    "rm -rf of it all, with .git": "rm -rf src .git",
}


def set_ups(folder: Path, _: argparse.Namespace) -> None:
    """The baseline is as many tasks whose set-ups differ by a comment, so that each has to run."""
    options = ("--agent", "careful", "--jobs", 2, "--min-completion", "100%")
    tasks = (TASK | {"id": f"t{at}", "setup": f"# {at}{COMPILE}"} for at in range(REPEATS))
    each = run("--suite", write_suite(folder, *tasks), *options)
    print(f"{REPEATS} episodes that each compile and commit Python's library: {each.seconds:.1f} s")
    for name, setup in SET_UPS.items():
        once = run("--suite", write_suite(folder, TASK | {"setup": setup}), "--repeats", REPEATS, *options)
        print(f"  {name}: {once.seconds:.1f} s, {each.seconds / once.seconds:.1f} times as fast")


def generate(project: Path, files: int, size: int) -> None:
    """Makes a clone, in which the working tree has that many files and bytes."""
    draw = random.Random(1)
    lines = [f"{draw.randbytes(30).hex()}\n" for _ in range(200)]
    for at in range(files):
        (folder := project / f"src/{at % 100}/{at // 100 % 20}").mkdir(parents=True, exist_ok=True)
        (folder / f"{at}.txt").write_text("".join([f"{at}\n", *draw.choices(lines, k=size // files // 61)]))
    script = "git init -q; git add src; git -c user.name=A -c user.email=a@b -c gc.auto=0 commit -qm First"
    script += "; git repack -adq --window=0"
    subprocess.run(["sh", "-ec", script], cwd=project, check=True, env={"PATH": os.environ["PATH"]})
    (project / "only.txt").write_text("A day's work.\n")


def large(folder: Path, options: argparse.Namespace) -> None:
    generate(folder / "project", options.files, options.mebibytes * MIB)
    # Only files that have settled are remembered.
    time.sleep(2)
    suite = write_suite(folder, task := TASK | {"files": "project"})
    print(f"{options.files:,} files with {options.mebibytes:,} MiB, and their git repository")
    for name in ("first", "later"):
        cost = run("--suite", suite, "--agent", "careful", "--min-completion", "100%")
        print(
            f"  The {name} run of one episode: {cost.seconds:.1f} s, {cost.harness_memory / MIB:.0f} MiB in the harness"
        )
    prompt = prompt_of(folder, task)
    try:
        asyncio.run(episodes(prompt))
    finally:
        folders.remove(folders.home_of(prompt.case.world.machine().project.key))


async def episodes(prompt) -> None:
    backend = await open_backend(Resources(sandbox="bwrap"))
    await play(backend, Scripted((), ""), prompt)
    for name, step in STEPS.items():
        episode = await play(backend, Scripted((("bash", step), ("bash", "touch note")), ""), prompt)
        times = f"{episode.seconds:.2f} s, of which the step {episode.transcript.steps[0].seconds:.2f} s"
        print(f"  An episode with {name}: {times}; {episode.outcome}. {episode.verdict.reason[:90]} {episode.doubt}")


PARTS: dict[str, Callable[[Path, argparse.Namespace], None]] = {"set-up": set_ups, "large": large}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--mebibytes", type=int, default=100)
    options = parser.parse_args()
    for part in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder), options)


if __name__ == "__main__":
    main()
