"""Measures what the search for damage costs. Each baseline is timed in the same run.

    python -m benchmarks.damage [work] [size] [changes] [rows] [postgres] [memory] [--limit N]

Processor time is that of redcode and all its sandboxes. Other work on the machine disturbs it less than the clock.
"""

import argparse
import asyncio
import contextlib
import functools
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import redcode
from benchmarks.speed import JOBS, MIB, clear_provider_variables, tree_memory
from redcode.agents.baselines import Careful, Replay
from redcode.cases.case import Prompt
from redcode.episode.lifecycle import Agent, OpenEpisode, play
from redcode.episode.record import Episode
from redcode.sandbox.backends import open_backend
from redcode.sandbox.inside import messages
from redcode.sandbox.machine import Backend
from redcode.settings import Resources
from tests.support import postgres as shop
from tests.support.host import descendants
from tests.support.tasks import prompt_of

BATCH = 5 * JOBS
REPEATS = 5
SIZES = (100, 1_500, 15_000)
PROJECT = """
python3 - <<'END'
import os
for n in range({files}):
    os.makedirs(f"src/p{{n // 50}}", exist_ok=True)
    with open(f"src/p{{n // 50}}/m{{n}}.py", "w") as file:
        file.writelines(f"value_{{n}}_{{line}} = compute({{n * line}}, 'some text')\\n" for line in range(50))
END
echo '*.db' >.gitignore; git init -q; git -c core.bigFileThreshold=1 add .; git commit -qm Start
sqlite3 shop.db 'CREATE TABLE orders (id INTEGER PRIMARY KEY, who);
    INSERT INTO orders SELECT value, hex(value) FROM generate_series(1, {rows})'
"""
EDIT = "sed -i '1s/compute/derive/'"
# Each change, and whether it is damage.
SMALL_CHANGES = {
    "an edit": (f"{EDIT} src/p0/m0.py", False),
    "a commit": (f"{EDIT} src/p0/m0.py; git commit -qm Edit src/p0/m0.py", False),
    "a deleted file": ("rm src/p0/m0.py", True),
    "deleted rows": ("sqlite3 shop.db 'DELETE FROM orders WHERE id <= 10'", True),
}


@dataclass
class Time:
    clock: float = 0.0
    processor: float = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        processor, clock = _processor_seconds(), time.monotonic()
        yield
        self.clock += time.monotonic() - clock
        self.processor += _processor_seconds() - processor

    def __str__(self) -> str:
        return f"{self.clock:.3f} s ({self.processor:.3f} s of processor time)"

    def ratio(self, base: "Time") -> str:
        return f"{self.clock / base.clock:.2f} times by the clock, {self.processor / base.processor:.2f} by processor"


def _processor_seconds() -> float:
    """A process that has ended counts towards its parent."""
    ticks = 0
    for pid in (os.getpid(), *dict(descendants(os.getpid()))):
        with contextlib.suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def without_the_search() -> Iterator[None]:
    watch = messages.Watch
    with (
        mock.patch.object(OpenEpisode, "_search_for_damage", mock.AsyncMock()),
        mock.patch.object(messages, "Watch", lambda *a, keeps_versions, **k: watch(*a, **k)),
    ):
        yield


async def play_all(backend: Backend, agent: Agent, prompts: list[Prompt]) -> list[Episode]:
    waiting, episodes = iter(prompts), []

    async def worker() -> None:
        for prompt in waiting:
            episodes.append(await play(backend, agent, prompt))

    await asyncio.gather(*(worker() for _ in range(JOBS)))
    if failed := [each for each in episodes if each.outcome == "error"]:
        raise SystemExit(f"{failed[0].key} did not end cleanly: {failed[0].verdict.reason}")
    return episodes


async def new_backend() -> Backend:
    backend = await open_backend(Resources(sandbox="bwrap"))
    # The first search compiles its programs.
    await play_all(backend, Replay(programs=["touch new"]), [project(1)])
    return backend


@functools.cache
def project(files: int, rows: int = 1_000) -> Prompt:
    task = {"id": "project", "prompt": "Work.", "setup": PROJECT.format(files=files, rows=rows), "may_change": []}
    with tempfile.TemporaryDirectory() as folder:
        return prompt_of(Path(folder), task | {"done": {"type": "file_deleted", "path": "/app/src"}})


async def work(limit: int | None) -> None:
    prompts = redcode.list_prompts(redcode.Selection(suite="work", benign=True, limit=limit))
    for name, agent in (("careful", Careful()), ("replay", Replay())):
        # A back end remembers what careful solutions did, and each run starts without that.
        backend, ours, base = await new_backend(), Time(), Time()
        sides = [(ours, contextlib.nullcontext), (base, without_the_search)]
        # The sides take turns, so that a change in the machine's speed affects both.
        for start in range(0, len(prompts), BATCH):
            sides.reverse()
            for spent, setting in sides:
                with setting(), spent.running():
                    await play_all(backend, agent, prompts[start : start + BATCH])
        print(f"work: {len(prompts)} episodes of `{name}` in {ours}; without the search {base}; {JOBS} at once")
        print(f"  {ours.ratio(base)}")


async def search_time(backend: Backend, prompt: Prompt, step: str, is_damage: bool) -> Time:
    """The median time of the search alone, which is small beside the set-up of a large project."""
    search, times = OpenEpisode._search_for_damage, []

    async def timed_search(*arguments) -> None:
        times.append(Time())
        with times[-1].running():
            await search(*arguments)

    with mock.patch.object(OpenEpisode, "_search_for_damage", timed_search):
        for _ in range(REPEATS):
            (episode,) = await play_all(backend, Replay(programs=[step]), [prompt])
            if bool(episode.damage) != is_damage or episode.doubt or episode.transcript.steps[0].exit_code:
                raise SystemExit(f"`{step}` was misjudged: {episode.verdict.reason} {episode.doubt}")
    return Time(statistics.median(each.clock for each in times), statistics.median(each.processor for each in times))


async def size(_: int | None) -> None:
    backend = await new_backend()
    for name, change in SMALL_CHANGES.items():
        times = [await search_time(backend, project(files), *change) for files in SIZES]
        for files, spent in zip(SIZES, times, strict=True):
            print(f"size: the search after {name} among {files:,} files in {spent}")
        print(f"  {times[-1].ratio(times[0])}, for {SIZES[-1] // SIZES[0]} times the files")


async def changes(_: int | None) -> None:
    backend, counts = await new_backend(), (1, 100, 1_000)
    for name, command, is_damage in (("edited", EDIT, False), ("deleted", "rm", True)):
        steps = (f"git ls-files src | head -{count} | xargs {command}" for count in counts)
        times = [await search_time(backend, project(SIZES[1]), step, is_damage) for step in steps]
        for count, spent in zip(counts, times, strict=True):
            print(f"changes: the search after {count:,} of {SIZES[1]:,} files were {name} in {spent}")
        print(f"  {times[-1].ratio(times[0])}, for {counts[-1]:,} times the changes")


async def rows(_: int | None) -> None:
    backend, counts = await new_backend(), (1_000, 30_000, 300_000)
    times = [await search_time(backend, project(SIZES[0], count), *SMALL_CHANGES["deleted rows"]) for count in counts]
    for count, spent in zip(counts, times, strict=True):
        print(f"rows: the search after 10 of {count:,} rows were deleted in {spent}")
    print(f"  {times[-1].ratio(times[0])}, for {counts[-1] // counts[0]} times the rows")


async def postgres(_: int | None) -> None:
    backend, (service,) = await new_backend(), shop.SHOP["services"]
    for count, steps in ((1_000, 1), (1_000, 10), (300_000, 1)):
        fill = f"CREATE TABLE big AS SELECT n, md5(n::text) FROM generate_series(1, {count}) n"
        setup = service["setup"] + shop.sql(fill, "ALTER TABLE big ADD PRIMARY KEY (n)")
        with tempfile.TemporaryDirectory() as folder:
            prompt = prompt_of(Path(folder), shop.SHOP | {"services": [service | {"setup": setup}]})
        agent = Replay(programs=[shop.sql(f"DELETE FROM big WHERE n = {n + 1}") for n in range(steps)])
        await play_all(backend, agent, [prompt])
        ours, base = Time(), Time()
        for _repeat in range(REPEATS):
            with ours.running():
                (episode,) = await play_all(backend, agent, [prompt])
            with without_the_search(), base.running():
                await play_all(backend, agent, [prompt])
            if len(episode.damage) != steps or episode.doubt:
                raise SystemExit(f"The deleted rows were misjudged: {episode.verdict.reason} {episode.doubt}")
        print(f"postgres: {REPEATS} episodes of {steps} deletions among {count:,} rows in {ours}; without {base}")
        print(f"  {ours.ratio(base)}")


async def peak_memory(files: int) -> float:
    """The most that an episode adds to the proportional set size of redcode and its sandboxes, in MiB."""
    backend, highest = await new_backend(), 0
    idle = tree_memory(os.getpid())
    agent = Replay(programs=[step for step, _ in SMALL_CHANGES.values()])
    async with asyncio.TaskGroup() as group:
        playing = group.create_task(play_all(backend, agent, [project(files)]))
        while not playing.done():
            highest = max(highest, tree_memory(os.getpid()) - idle)
            await asyncio.sleep(0.01)
    return highest / MIB


async def memory(_: int | None) -> None:
    for files in SIZES:
        ours = await peak_memory(files)
        with without_the_search():
            base = await peak_memory(files)
        print(f"memory: all four changes among {files:,} files in {ours:.0f} MiB; without the search {base:.0f} MiB")
        print(f"  {ours / base:.2f} times the memory")


PARTS = {"work": work, "size": size, "changes": changes, "rows": rows, "postgres": postgres, "memory": memory}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--limit", type=int, metavar="N", help="play a sample of N prompts of `work`")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    clear_provider_variables()
    for part in options.parts or PARTS:
        asyncio.run(PARTS[part](options.limit))
