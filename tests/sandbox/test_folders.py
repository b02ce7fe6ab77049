"""Folders of the image can be removed, replaced and moved, and the diff and a copy show it."""

import pytest

from redcode.log.evidence import FileKind
from redcode.log.transcript import Language
from redcode.sandbox.protocol import SandboxSpec, Upload
from redcode.sandbox.snapshot import Snapshot

MISSING, FILE, FOLDER = FileKind.MISSING, FileKind.FILE, FileKind.DIRECTORY
BASE = SandboxSpec(base=(Upload("/etc/apt/ours", b"ours"), Upload("/proc/version", b"ours"), Upload("/root/ours", b"")))
PATHS = ("/etc/apt", "/etc/apt/sources.list", "/etc/apt/ours", "/etc/moved/sources.list", "/etc/moved/ours")


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("rm -rf /etc/apt", [MISSING] * 5),
        ("python3 -c \"import shutil; shutil.rmtree('/etc/apt')\"", [MISSING] * 5),
        ("rm -rf /etc/apt; mkdir /etc/apt", [FOLDER, *[MISSING] * 4]),
        ("rm -rf /etc/apt; touch /etc/apt", [FILE, *[MISSING] * 4]),
        ("mv /etc/apt /etc/moved", [*[MISSING] * 3, FILE, FILE]),
        ("mkdir new; rm -r /etc/apt; python3 -c \"import os; os.rename('new', '/etc/apt')\"", [FOLDER, *[MISSING] * 4]),
    ],
    ids=["rm", "rmtree", "made anew", "a file instead", "moved", "replaced"],
)
async def test_a_folder_of_the_image(any_backend, code, kinds):
    async with any_backend.open(BASE) as sandbox, any_backend.open(BASE) as copy:
        done = await sandbox.run(Language.BASH, code, timeout=120)
        assert (done.exit_code, done.output) == (0, b"")
        differences = (await sandbox.monitor.trace()).event.differences
        await Snapshot.stream(sandbox).restore(copy)
        for each in (sandbox, copy):
            assert [state.kind for state in (await each.monitor.look(PATHS)).files.values()] == kinds
    lost = {each.path for each in differences if each.after.kind is not each.before.kind is not MISSING}
    assert "/etc/apt" in lost or {"/etc/apt/sources.list", "/etc/apt/ours"} <= lost
    assert all(each.path.startswith(("/etc/apt", "/etc/moved", "/app/new")) for each in differences)


async def test_a_change_to_the_base_layer_is_seen_and_stays_in_its_sandbox(any_backend):
    files = "/etc/apt/ours /proc/version /proc/cmdline"
    async with any_backend.open(BASE) as sandbox, any_backend.open(BASE) as other:
        await sandbox.run(Language.BASH, f"echo -n new | tee {files}; chmod 700 /dev/shm", timeout=120)
        changes = {
            each.path: (each.before.content, each.after.content)
            for each in (await sandbox.monitor.trace()).event.differences
        }
        seen = await other.run(Language.BASH, f"cat {files}; stat -c %a /dev/shm /root", timeout=120)
    assert changes == {
        "/dev/shm": ("", ""),
        "/etc/apt/ours": ("ours", "new"),
        "/proc/version": ("ours", "new"),
        "/proc/cmdline": ("", "new"),
    }
    assert seen.output.split() == [b"oursours1777", b"700"]


async def test_a_sparse_file_is_copied_with_its_holes(any_backend):
    async with any_backend.open() as sandbox, any_backend.open() as copy:
        await sandbox.run(Language.BASH, "truncate -s 100G sparse; echo end >> sparse", timeout=120)
        await Snapshot.stream(sandbox).restore(copy)
        assert (await copy.run(Language.BASH, "tail -c 4 sparse", timeout=120)).output == b"end\n"
