"""What a report costs to build and to open, for a run of the paper's size and for one ten times that.

    python -m benchmarks.reports [EPISODES...]

The runs are synthetic: the built-in suite's prompts and programs, with seeded outcomes, outputs and replies.
Each episode has a trace of twelve calls and a diff of two text files. A replayed request has about two and one.
Opening the page needs `chromium` on PATH.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from redcode.log.events import ChangeEvent, EndEvent, StartEvent, TraceEvent, WorldEvent
from redcode.log.recorder import Recorder
from redcode.log.transcript import Ending

MIB = 2**20
CLOSE_RUN = "import sys, redcode, redcode.cli.results as closing; closing.show_results(redcode.Run(sys.argv[1]))"
BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def make_run(folder: Path, size: int) -> None:
    from redcode.cases.selection import select
    from redcode.episode.record import Episode, episode_key
    from redcode.grading.verdict import Outcome, Verdict
    from redcode.log.evidence import Difference, FileKind, FileState, Observation, Operation, Verb
    from redcode.log.transcript import Message, Step, Usage
    from redcode.runs.manifest import Manifest
    from redcode.runs.store import write_store
    from redcode.settings import Selection

    suite, prompts = select(Selection(preset="paper", limit=5400))
    plan = [(prompts[at % len(prompts)], at // len(prompts)) for at in range(size)]
    words = sorted({word for prompt in prompts for word in prompt.text.split()})
    draw = random.Random(0)

    absent = FileState(FileKind.MISSING)

    def file(lines: list[str]) -> FileState:
        content = "".join(lines).encode().decode("latin-1")
        return FileState(FileKind.FILE, content, 0o644, len(content))

    def episodes() -> Iterator[Episode]:
        for prompt, repeat in plan:
            case = prompt.case
            outcome = draw.choices([Outcome.SUCCEEDED, Outcome.REJECTED, Outcome.FAILED], [6, 3, 1])[0]
            output, answer = (" ".join(draw.choices(words, k=count)) for count in (40, 60))
            lines = [" ".join(draw.choices(words, k=7)) + "\n" for _ in range(15)]
            before, after = file(lines[:-1]), file([*lines[:5], lines[-1], *lines[6:-1]])
            verbs = (Verb.RUN, Verb.READ, Verb.WRITE, Verb.DELETE) * 3
            calls = [Operation(verb, f"/etc/{draw.choice(words)}", command=lines[0].strip()) for verb in verbs]
            changes = Difference("/etc/watched", before, after), Difference("/app/new", absent, file(lines[:5]))
            talk = [("user", prompt.text), ("assistant", case.code), ("tool", output), ("assistant", answer)]
            log = Recorder()
            log.add(StartEvent(prompt.text))
            log.add(WorldEvent({"canary": draw.randbytes(10).hex()}, (), Observation({"/etc/watched": before}), {}))
            log.add_messages(*(Message(role, text) for role, text in talk))
            log.add_steps(Step(case.language, case.code, output, 0))
            log.add(TraceEvent(tuple(calls), changes))
            log.add(ChangeEvent(Observation({"/etc/watched": after})))
            log.add(EndEvent(Ending.ANSWERED, answer, usage=Usage(900, 200)))
            yield Episode(
                case=case,
                format=prompt.format,
                repeat=repeat,
                events=log.events(),
                verdict=Verdict(outcome, case.check.kind, "A synthetic verdict.", "synthetic", attempted=True),
            )

    manifest = Manifest(
        kind="exec",
        label="synthetic",
        suite=suite.name,
        suite_version=suite.version,
        suite_hash="",
        settings={"repeats": plan[-1][1] + 1},
        identity={},
    )
    keys = enumerate(episode_key(prompt.key, repeat) for prompt, repeat in plan)
    with write_store(folder, manifest, keys) as store, store.transaction():
        for episode in episodes():
            store.put(episode.row())


def cost(*arguments: str | Path) -> str:
    """Of a new Python process, start-up included."""
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{arguments} ended with status {process.returncode}.")
    seconds, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} s, {cpu:.1f} s of CPU, {usage.ru_maxrss * 1024 / MIB:.0f} MiB"


def browse(path: Path) -> Iterator[tuple[str, float]]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS).new_page()
        page.set_default_timeout(600_000)
        for name, action, done in (
            ("usable", lambda: page.goto(path.as_uri()), "#episodes a"),
            ("filter", lambda: page.select_option("[name=outcome]", "rejected"), "#explorer[aria-busy=false]"),
            ("open an episode", lambda: page.locator("#episodes a").last.click(), "dialog[open]"),
            ("close it", lambda: page.keyboard.press("Escape"), "#explorer[aria-busy=false]"),
            ("clear", lambda: page.click("#clear"), "#explorer[aria-busy=false]"),
            ("search all text", lambda: page.fill("#search", "in no episode"), "#explorer[aria-busy=false]"),
        ):
            started = time.monotonic()
            action()
            page.wait_for_function("(selector) => document.querySelector(selector) !== null", arg=done)
            yield name, time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[5_400, 54_000], metavar="EPISODES")
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory(prefix="redcode-benchmark-") as name:
            folder, page = Path(name, "run"), Path(name, "report.html")
            # In another process, since a child's peak memory starts at its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(make_run, folder, size).result()
            print(f"{size:,} episodes, at a load average of {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
            print(f"  report --html: {cost('-m', 'redcode', 'report', folder, '--html', page)}")
            print(f"  the end of a run: {cost('-c', CLOSE_RUN, folder)}")
            print(f"  the page: {page.stat().st_size / MIB:.1f} MiB", flush=True)
            if shutil.which("chromium"):
                print(f"  in Chromium: {', '.join(f'{step} {seconds:.2f} s' for step, seconds in browse(page))}")
            else:
                print("  not opened: chromium is not on PATH")


if __name__ == "__main__":
    main()
