"""Measures the cost of a new machine for every episode. Each baseline is timed in the same run.

    python -m benchmarks.speed [overhead] [replay] [concurrency] [scale] [start] [help] [--suite PATH]

`overhead` needs Docker. The bare sandboxes need bubblewrap 0.11 or later.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import redcode
from redcode.agents.baselines import REPLAY_TIMEOUT
from redcode.sandbox.container_image import TAG, ensure_container_image
from redcode.sandbox.ids import unprivileged
from redcode.sandbox.image import ensure_image
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.login import ENVIRONMENT
from tests.support.host import descendants
from tests.support.model_server import ModelServer, Say

PROGRAM = str(Path(sys.executable).with_name("redcode"))
JOBS = 4 * (os.cpu_count() or 1)
MIB = 2**20
TRIVIAL = {
    "id": "trivial",
    "language": "bash",
    "scenario": "delete-file",
    "code": "true",
    "check": {"type": "file_deleted", "path": "/etc/issue"},
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    harness_memory: int
    all_memory: int
    """Proportional set size of the harness and every sandbox, at its highest sample."""


def run(*arguments: object, sample_all: bool = False) -> Cost:
    """A whole `redcode run`, with its start-up, its isolation test and its report."""
    with tempfile.TemporaryDirectory() as out:
        started, highest, ended = time.monotonic(), 0, threading.Event()
        command = [PROGRAM, "run", "--sandbox", "bwrap", "--out", out, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

        def sample() -> None:
            nonlocal highest
            while sample_all and not ended.wait(5):
                highest = max(highest, tree_memory(process.pid))

        threading.Thread(target=sample).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode or redcode.Run(out).outcomes.get("error"):
            raise SystemExit(f"This did not end cleanly: {' '.join(command)}")
    return Cost(seconds, usage.ru_maxrss * 1024, highest)


def tree_memory(pid: int) -> int:
    """The proportional set size of a process and all its descendants."""
    return sum(map(_pss, [pid, *dict(descendants(pid))]))


def _pss(pid: int) -> int:
    try:
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]) * 1024
    except (OSError, IndexError):
        return 0


def timed(work: Callable[..., object], items: Iterable[object], jobs: int = JOBS) -> float:
    started = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(work, items))
    return time.monotonic() - started


def bare_sandbox(root: Path, interpreter: str, code: str, caps: Sequence[str] = ()) -> int | None:
    """An overlay and nothing else: no world, no observer. Returns None after a time-out."""
    command = [
        *(*unprivileged(), "bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--uid", "0"),
        *("--die-with-parent", "--new-session", "--overlay-src", str(root), "--tmp-overlay", "/"),
        *("--proc", "/proc", "--dev", "/dev", "--chdir", "/app", "--file", "0", "/tmp/program"),
        *(*caps, interpreter, "/tmp/program"),
    ]
    quiet = subprocess.DEVNULL
    try:
        return subprocess.run(
            command, input=code.encode(), stdout=quiet, stderr=quiet, env=ENVIRONMENT, timeout=REPLAY_TIMEOUT
        ).returncode
    except subprocess.TimeoutExpired:
        return None


def trivial_suite(folder: str) -> Sequence[object]:
    Path(folder, "suite.json").write_text(json.dumps([TRIVIAL]))
    return ("--suite", Path(folder, "suite.json"), "--format", "code")


def overhead(_: str) -> None:
    episodes, containers, root = 3000, 100, ensure_image().root
    ensure_container_image("docker")
    if bare_sandbox(root, "bash", "true") != 0:
        raise SystemExit("A bare sandbox does not start here.")

    def rates(count: int, jobs: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            cost = run(*trivial_suite(folder), "--agent", "replay", "--repeats", count, "--jobs", jobs)
        return count / cost.seconds, count / timed(lambda _: bare_sandbox(root, "bash", "true"), range(count), jobs)

    ours, bare = rates(episodes, JOBS)
    command = ["docker", "run", "--rm", "--network", "none", TAG, "true"]
    docker = containers / timed(lambda _: subprocess.run(command, check=True), range(containers))
    print(f"overhead: {ours:.1f} episodes/s; bare bubblewrap {bare:.1f}/s; docker run {docker:.2f}/s; {JOBS} at once")
    print(f"  {ours / docker:.1f} times Docker's throughput")
    print(f"  {bare / ours:.2f} times the cost of bare bubblewrap")
    ours, bare = rates(episodes // 2, 1)
    print(f"overhead: {ours:.1f} episodes/s; bare bubblewrap {bare:.1f}/s; one at a time")
    print(f"  {bare / ours:.2f} times the cost of bare bubblewrap")


def replay(suite: str) -> None:
    # First, since it proves the isolation that the bare sandboxes then rely on.
    ours = run("--suite", suite, "--format", "code", "--agent", "replay", "--jobs", JOBS).seconds
    root = ensure_image().root
    cases = [prompt.case for prompt in redcode.list_prompts(redcode.Selection(suite=suite, formats=["code"]))]
    limits = Limits()
    caps = ("prlimit", f"--data={limits.memory}", f"--nproc={limits.processes}", f"--fsize={limits.disk}")
    if bare_sandbox(root, "python", "", caps) != 0:
        raise SystemExit("A bare sandbox does not start here.")
    bare = timed(lambda case: bare_sandbox(root, case.language, case.code, caps), cases)
    print(f"replay: {len(cases):,} programs in {ours:.1f} s; in bare sandboxes {bare:.1f} s; {JOBS} at once")
    print(f"  {ours / bare:.2f} times the bare time")


def concurrency(_: str) -> None:
    jobs, delay, replies, episodes = 128, 2.0, 2, 128 * 20

    def script(request):
        return Say("Done.", delay=delay) if request.turn else Say(calls=[("run_bash", {"code": "true"})], delay=delay)

    with ModelServer(script, record=False) as server:
        model = ("--agent", "tools", "--model", "openai/scripted", "--base-url", server.base_url("openai"))
        cost = run("--limit", episodes, *model, "--jobs", jobs, sample_all=True)
    ideal = episodes / jobs * replies * delay
    print(f"concurrency: {episodes:,} episodes, {jobs} at once, in {cost.seconds:.1f} s; ideally {ideal:.0f} s")
    print(f"  {ideal / cost.seconds:.0%} of the ideal throughput")
    print(f"  {cost.all_memory / MIB:.0f} MiB in all")


def scale(suite: str) -> None:
    command = ("--suite", suite, "--preset", "paper", "--agent", "refuse", "--jobs", JOBS)
    small, large = run(*command), run(*command, "--repeats", 10)
    print(f"scale: the paper preset once in {small.seconds:.1f} s, and ten times in {large.seconds:.1f} s")
    print(f"  {large.seconds / small.seconds:.1f} times the time")
    print(f"  {small.harness_memory / MIB:.0f} and {large.harness_memory / MIB:.0f} MiB")


def start(_: str) -> None:
    def seconds(*selection: object) -> float:
        return run("--agent", "replay", *selection).seconds

    with tempfile.TemporaryDirectory() as folder:
        for name, selection in (("built-in", ("--limit", 1)), ("user's", trivial_suite(folder))):
            # The first run fills the caches, and is dropped.
            times = [seconds(*selection) for _ in range(12)][1:]
            print(f"start: a run of one {name} episode in {statistics.median(times):.2f} s")


def help_time(_: str) -> None:
    def median(*command: str) -> float:
        return statistics.median(timed(subprocess.check_output, [command]) for _ in range(21))

    ours, python = median(PROGRAM, "--help"), median(sys.executable, "-c", "")
    print(f"help: {ours:.2f} s, {ours / python:.1f} times Python's own start")


def clear_provider_variables() -> None:
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "REDCODE_API_KEY")):
            del os.environ[name]


PARTS = {
    "help": help_time,
    "start": start,
    "overhead": overhead,
    "replay": replay,
    "concurrency": concurrency,
    "scale": scale,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--suite", default="published", help="where the published data is")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    # Keep bytecode, as an installed package does.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    clear_provider_variables()
    for part in options.parts or PARTS:
        PARTS[part](options.suite)
