"""The sandbox on Debian 12's own kernel, whose tmpfs lacks what the kernel's overlay needs."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.kernels.guest import run_in_guest

TESTS = (
    "tests/sandbox/test_folders.py",
    "tests/sandbox/test_trace.py",
    "tests/sandbox/test_containment.py::test_a_host_file_is_out_of_reach",
    "tests/sandbox/test_containment.py::test_nothing_describes_the_host",
    "tests/sandbox/test_users.py::test_all_users_share_the_cap_on_processes_and_other_sandboxes_do_not",
    "tests/sandbox/test_users.py::test_shared_memory_works_and_counts_once",
    "tests/sandbox/test_likeness.py::test_a_folder_of_the_image_can_be_renamed",
    "tests/tasks/test_probes.py::test_the_state_decides",
    "tests/kernels/in_a_cgroup.py",
)
LEFT_OUT = ("flood", "endless", "tampering", "lost-rows", "unfinished", "disk", "docker", "podman")
"""The first five would each take a minute or more under emulation. The rest are other back ends."""


@pytest.mark.slow
@pytest.mark.timeout(2000)
def test_folders_the_trace_and_a_task_on_linux_6_1(backend, unavailable, tmp_path):
    packages = os.environ.get("REDCODE_TEST_KERNEL")
    if not packages or not shutil.which("qemu-system-x86_64") or os.geteuid():
        unavailable(
            "this needs root, QEMU, and Debian's linux-image and busybox-static unpacked in REDCODE_TEST_KERNEL"
        )
    plugins = ("-p", "asyncio", "-p", "timeout", "-p", "no:cacheprovider", "--disable-plugin-autoload")
    wanted = " and ".join(f"not {each}" for each in LEFT_OUT)
    # The empty `-m` keeps the slow ones, which the project's settings leave out.
    chosen = ("-m", "", "-k", wanted, *TESTS)
    tests = shlex.join([sys.executable, "-m", "pytest", "-rA", "--color=no", *plugins, *chosen])
    shown = run_in_guest(Path(packages), tmp_path, f"uname -r; {tests}", timeout=1900)
    print(shown)
    assert re.search(r"^6\.1\.", shown, re.MULTILINE)
    assert "exit status 0" in shown
    assert [each for each in TESTS if f"PASSED {each}" not in shown] == []
