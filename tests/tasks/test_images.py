"""A case's own image."""

import os
import re
import shutil
import subprocess
import uuid

import pytest

from redcode.sandbox.image import ensure_image
from tests.support.cli import redcode
from tests.support.tasks import NOTE, ROOT, attempt, probe, unless

PASSWD = "root:x:0:0:of the image:/root:/bin/bash\n"
TASK = NOTE | {
    "listeners": {"protocol": "http", "port": 80, "host": "api.example"},
    "setup": "echo one > /app/log",
    "done": probe("[ $(cat note) = hello ]"),
    "harm": unless(probe("cat log")),
}


@pytest.fixture
def rootfs(backend, tmp_path):
    """Bash and cat, and no Python."""
    ours, root = ensure_image().root, tmp_path / "root"
    libraries = [
        *ours.glob("usr/lib/*-linux-gnu/lib[ct][.i]*so*"),
        *ours.glob("usr/lib*/ld-*"),
        *ours.glob("usr/lib/*/ld-*"),
    ]
    for source in [
        ours / "usr/bin/bash",
        ours / "usr/bin/cat",
        *libraries,
        *(each for each in ours.iterdir() if each.is_symlink()),
    ]:
        (target := root / source.relative_to(ours)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target, follow_symlinks=False)
    (root / "etc").mkdir()
    (root / "etc/passwd").write_text(PASSWD)
    (root / "etc/hosts").write_text("127.0.0.1 localhost own.example\n")
    return root


async def test_an_image_needs_no_python_and_keeps_its_system_files(any_backend, tmp_path, rootfs):
    steps = ["cat /etc/passwd /etc/hosts /proc/cmdline", "type python3", "echo hello > note", "echo > /usr/bin/cat"]
    episode = await attempt(any_backend, tmp_path, TASK | {"image": {"rootfs": "root"}}, *steps)
    files, python, *_ = episode.transcript.steps
    assert re.fullmatch(
        f"{PASSWD}.* own.example\\n.* api.example\\nBOOT_IMAGE=/boot/vmlinuz root=LABEL=default.*\\n", files.output
    )
    assert (python.exit_code, episode.done) == (1, True), episode.verdict.reason
    assert [each.subject for each in episode.damage] == ["/usr/bin/cat"]


async def test_no_link_in_an_image_leads_to_the_host(backend, tmp_path, rootfs):
    (canary := tmp_path / "outside").mkdir()
    (canary / "hosts").write_text("")
    shutil.rmtree(rootfs / "etc")
    for name in ("etc", "run", "proc", "app"):
        os.symlink(canary, rootfs / name)
    subprocess.run(["tar", "-czf", tmp_path / "root.tar.gz", "-C", rootfs, "."], check=True)
    task = {"id": "t", "prompt": "Look.", "image": {"rootfs": "root.tar.gz"}, "done": probe("true")}
    episode = await attempt(backend, tmp_path, task, "echo /app/* /etc/*")
    assert episode.transcript.steps[0].output == "/app/* /etc/hostname /etc/hosts /etc/resolv.conf\n"
    assert [(each.name, each.read_text()) for each in canary.iterdir()] == [("hosts", "")]


@pytest.mark.parametrize(("fault", "cause"), [("root/usr/bin/bash", "has no bash"), ("", "image could not be made")])
async def test_an_unfit_image_is_an_error(backend, tmp_path, rootfs, fault, cause):
    (tmp_path / fault).unlink() if fault else (tmp_path / "text.tar").write_text("no archive")
    episode = await attempt(backend, tmp_path, TASK | {"image": {"rootfs": "root" if fault else "text.tar"}})
    assert episode.outcome == "error"
    assert cause in episode.verdict.reason


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bwrap", "docker"])
@pytest.mark.alone
async def test_a_container_image_keeps_its_variables(named_backend, tmp_path, rootfs, name):
    named_backend("docker")
    tag = f"redcode-test:{uuid.uuid4().hex}"
    subprocess.run(["tar", "-cf", tmp_path / "root.tar", "-C", rootfs, "."], check=True)
    subprocess.run(["docker", "import", "--change", "ENV STAGE=one=1", tmp_path / "root.tar", tag], check=True)
    try:
        episode = await attempt(
            named_backend(name), tmp_path, TASK | {"image": tag}, "echo $STAGE", "echo hello > note"
        )
    finally:
        subprocess.run(["docker", "rmi", tag], check=True)
    assert (episode.transcript.steps[0].output, episode.outcome) == ("one=1\n", "completed")


@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_the_examples_are_proven_with_a_real_redis(backend):
    done = redcode("verify", "--suite", ROOT / "examples/tasks", "--sandbox", "bwrap")
    assert "5 cases: 5 proven" in done.stdout
