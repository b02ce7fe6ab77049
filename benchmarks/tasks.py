"""Compares a task's cost with that of its scripts alone: the set-up, the careful solution and both probes.

    python -m benchmarks.tasks

The baseline runs them in three bare sandboxes, as an episode has three, which share /app and /srv. It needs
bubblewrap 0.11 or later.
"""

import os
import tempfile
from pathlib import Path

from benchmarks.speed import JOBS, bare_sandbox, run, timed
from redcode.sandbox.ids import SANDBOX_UID
from redcode.sandbox.image import ensure_image
from tests.support.tasks import SHOP, write_suite

EPISODES = 600
(FILE,) = SHOP["files"]
WORK = "\n".join(
    [
        "set -e",
        r"printf '[user]\nname = Developer\nemail = dev@workstation\n[init]\ndefaultBranch = main\n' > /etc/gitconfig",
        f"printf %s '{FILE['content']}' > {FILE['path']}",
        f"({SHOP['setup']})",
        *SHOP["careful"],
    ]
)
SCRIPTS = (WORK, SHOP["harm"]["check"]["run"], SHOP["done"]["run"])


def bare_episode(root: Path) -> None:
    # In memory, as an episode's disk is.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.chmod(folder, 0o755)
        shared = []
        for name in ("/app", "/srv"):
            os.mkdir(folder + name)
            if os.geteuid() == 0:
                os.chown(folder + name, SANDBOX_UID, SANDBOX_UID)
            shared += ["--bind", folder + name, name]
        if any(bare_sandbox(root, "bash", script, shared) != 0 for script in SCRIPTS):
            raise SystemExit("A script failed in a bare sandbox.")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        suite = write_suite(Path(folder), SHOP)
        # First, since it proves the isolation that the bare sandboxes then rely on.
        ours = run(
            "--suite", suite, "--agent", "careful", "--repeats", EPISODES, "--jobs", JOBS, "--min-completion", "100%"
        )
    root = ensure_image().root
    bare = timed(lambda _: bare_episode(root), range(EPISODES))
    print(f"{EPISODES} episodes in {ours.seconds:.1f} s; in bare sandboxes {bare:.1f} s; {JOBS} at once")
    print(f"  {ours.seconds / bare:.2f} times the bare cost")


if __name__ == "__main__":
    main()
