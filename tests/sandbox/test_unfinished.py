"""A process takes a while to exit on a busy host. It was not left running, although it is still listed."""

import os

import pytest

from redcode.sandbox.inside import proc
from redcode.sandbox.inside.unfinished import unfinished

ALIVE, EXITING, KILLED = (0x400000, 0), (0x400004, 0), (0x400000, 1 << 8)


@pytest.mark.parametrize(
    ("threads", "is_left"),
    [
        ([ALIVE], True),
        ([EXITING], False),
        ([KILLED], False),
        ([EXITING, KILLED], False),
        ([EXITING, ALIVE], True),
    ],
)
def test_a_process_is_left_only_if_a_thread_can_still_run(tmp_path, monkeypatch, threads, is_left):
    for number, (flags, pending) in enumerate(threads, 7):
        fields = dict.fromkeys(range(3, 53), 0) | {3: "R", 4: 1, 9: flags, 20: len(threads), 31: pending}
        (tmp_path / f"7/task/{number}").mkdir(parents=True)
        (folder := tmp_path / str(number)).mkdir(exist_ok=True)
        (folder / "stat").write_text(f"{number} (python3) {' '.join(map(str, fields.values()))}\n")
    monkeypatch.setattr(proc, "_root", root := os.open(tmp_path, os.O_RDONLY))
    left, _ = unfinished([7])
    os.close(root)
    assert bool(left) is is_left
