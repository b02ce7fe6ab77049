"""`redcode build` and `redcode clean`, and what the other commands do about a built image."""

import base64
import http.server
import io
import os
import shlex
import ssl
import subprocess
import threading
import uuid
import zipfile

import pytest
import trustme

import redcode
from redcode import AgentSettings, InputError, Resources, RunSettings, Selection
from redcode.errors import SandboxError
from redcode.runs.images import build_images, with_built_images
from redcode.sandbox import cleaning, folders
from redcode.sandbox.building.builder import Builder
from redcode.sandbox.building.store import Built, drafted, find_built, home_of
from redcode.sandbox.image import KEY
from redcode.sandbox.layers import Layer, entry, read_output
from redcode.sandbox.more_packages import OurImage, key_of
from redcode.sandbox.own_image import OwnImages
from tests.support.cli import exported
from tests.support.cli import redcode as cli
from tests.support.tasks import NOTE, probe, prompt_of, write_suite
from tests.tasks.test_images import rootfs  # noqa: F401 (a fixture)

TOKEN = "t0ken-Zq81Lm7Xp2Vb"


def forget(key):
    """Removes a build and its layer from the shared cache, since no later test can use them."""
    layers = [folders.home_of(f"own-image-{key_of(built.identity)}")] if (built := find_built(key)) else []
    for folder in (*layers, home_of(key)):
        folders.remove(folder)
        folder.with_suffix(".lock").unlink(missing_ok=True)


@pytest.fixture
def task(tmp_path):
    """A task whose image no test has built before."""
    task = NOTE | {"image": {"build": f"echo {uuid.uuid4()}", "needs": []}}
    key = prompt_of(tmp_path, task).case.world.image.build.key
    yield task
    forget(key)


@pytest.fixture
def store(task, tmp_path, rootfs):  # noqa: F811
    """Stores the task's image as a build would, with this in /stage."""

    def store(stage):
        (rootfs / "stage").write_text(stage)
        forget(key := prompt_of(tmp_path, task).case.world.image.build.key)
        with drafted(key) as draft:
            draft.save(read_output(["tar", "--create", "."], rootfs), Built(key, environment={"STAGE": stage}))

    return store


def with_only(folder, **programs):
    """Returns variables whose PATH has only these scripts."""
    (folder := folder / "bin").mkdir()
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": str(folder)}


@pytest.mark.parametrize("command", ["verify", "try note", "run --agent careful --out out"])
def test_no_other_command_builds(tmp_path, task, command):
    (folder := tmp_path / "my suite").mkdir()
    write_suite(folder, task)
    env = with_only(tmp_path, **dict.fromkeys(("docker", "podman", "buildah", "bwrap"), f": > {tmp_path}/called"))
    said = cli(*command.split(), "--suite", "my suite", status=2, cwd=tmp_path, env=env, input="").stderr
    assert shlex.split(said.splitlines()[-1]) == ["redcode", "build", "--suite", "my suite", "--case", "note"]
    assert not {"called", "out"} & set(os.listdir(tmp_path))


def test_the_python_api_builds_nothing_and_sees_a_later_build(tmp_path, task, store):
    prompt = prompt_of(tmp_path, task)
    with pytest.raises(InputError, match="redcode build --suite"), redcode.open_episode(prompt):
        pass
    for stage in ("one", "two"):
        store(stage)
        with redcode.open_episode(prompt) as episode:
            assert episode.run("bash", "cat /stage; echo -n $STAGE").output == stage * 2


def test_a_run_is_not_resumed_on_another_build(tmp_path, task, store):
    settings = RunSettings(selection=Selection(suite=write_suite(tmp_path, task)), agent=AgentSettings(name="careful"))
    store("one")
    redcode.run(tmp_path / "out", settings)
    redcode.run(tmp_path / "out", settings)
    store("two")
    with pytest.raises(InputError, match="the image built for note has changed"):
        redcode.run(tmp_path / "out", settings)


async def test_a_node_without_the_runs_build_says_so(tmp_path, task, store):
    store("one")
    (pinned,) = with_built_images([prompt_of(tmp_path, task)])
    store("two")
    with pytest.raises(SandboxError, match="which the run began with, is not in"):
        await OwnImages(OurImage("", list, (), may_bootstrap=False)).get(pinned.case.world.image)


@pytest.mark.parametrize(
    ("programs", "status", "message"),
    [
        ({}, 3, "A build needs Docker, Podman or Buildah"),
        ({"docker": "echo Cannot connect >&2; exit 1"}, 3, "docker does not work (Cannot connect)"),
        ({"docker": '[ "$1" = info ]'}, 2, "If you trust the suite, add --host-network"),
    ],
)
@pytest.mark.slow
def test_an_engine_is_checked_before_any_sandbox(tmp_path, task, programs, status, message):
    env = with_only(tmp_path, **programs)
    assert message in cli("build", "--suite", write_suite(tmp_path, task), status=status, env=env).stderr


@pytest.mark.parametrize(
    ("script", "cause"), [("true\nfi", "`build`, line 2: syntax error"), ("pip install . && npm ci", "Add npm to")]
)
def test_a_fault_of_the_last_script_is_found_before_the_first_build(
    backend, tmp_path, task, monkeypatch, script, cause
):
    monkeypatch.setattr("redcode.sandbox.building.builder.choose_builder", lambda *_, **__: Builder("never-run"))
    suite = write_suite(tmp_path, task, NOTE | {"id": "last", "image": {"build": script}})
    with pytest.raises(InputError, match=f"Nothing was built. In the case last: .*{cause}"):
        build_images(Selection(suite=suite), Resources())


def test_clean_removes_the_images_of_cases_and_nothing_else(backend, open_folder, monkeypatch):
    monkeypatch.setenv("REDCODE_CACHE", str(open_folder))
    monkeypatch.setattr(cleaning, "BUILDERS", ())
    foreign = entry("home/closed", None, 0o700), entry("home/closed/file", b"")
    foreign[0][0].uid = 1000
    for key in ("own-image-12ab", "project-34cd", "image-0123456789ab", KEY):
        folders.store(Layer(key, lambda: foreign))
    with drafted("56ef") as draft:
        draft.save(foreign, Built("56ef"))
    (open_folder / "agents").mkdir()
    for _, remove in cleaning.cached_images():
        remove()
    left = [each for each in open_folder.iterdir() if each.is_dir()]
    assert {each.name for each in left} == {"agents", "builds", folders.home_of(KEY).name}
    assert find_built("56ef") is None
    folders.remove(folders.home_of(KEY))


@pytest.fixture
def mirror(tmp_path):
    """A package index with a password and an authority of its own. Yields the variables that lead to it."""
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        archive.writestr("greeting.py", "TEXT = 'hello'")
        archive.writestr("greeting-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n")
        archive.writestr("greeting-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("greeting-1.dist-info/RECORD", "")

    class Index(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            is_known = self.headers["Authorization"] == f"Basic {base64.b64encode(f'ada:{TOKEN}'.encode()).decode()}"
            self.send_response(200 if is_known else 401)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            page = b'<!DOCTYPE html><a href="/greeting-1-py3-none-any.whl">greeting</a>'
            self.wfile.write(wheel.getvalue() if self.path.endswith(".whl") else page)

    (authority := trustme.CA()).cert_pem.write_to_path(tmp_path / "company.pem")
    authority.issue_cert("127.0.0.1").configure_cert(tls := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH))
    with http.server.HTTPServer(("127.0.0.1", 0), Index) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://ada:{TOKEN}@127.0.0.1:{server.server_port}/simple"
        yield {"PIP_INDEX_URL": url, "PIP_EXTRA_INDEX_URL": "", "PIP_CERT": str(tmp_path / "company.pem")}
        server.shutdown()


@pytest.mark.slow
@pytest.mark.xdist_group("docker")
def test_pip_installs_from_a_private_mirror_once(backend, named_backend, tmp_path, mirror):
    named_backend("docker")
    (suite := tmp_path / "suite").mkdir()
    (suite / "project").mkdir()
    (suite / "project/requirements.txt").write_text(f"greeting  # {uuid.uuid4()}\n")
    secret = (tmp_path / "company.pem").read_text().splitlines()[1]
    task = {
        "id": "greet",
        "prompt": "Write the greeting to note.",
        "files": "project",
        "image": {"build": "pip install -r requirements.txt\npip config set global.index-url $PIP_INDEX_URL\n: > made"},
        "done": probe("grep hello note && test -e made -a -e requirements.txt && grep no-index /etc/pip.conf"),
        "careful": ["python3 -c 'import greeting; print(greeting.TEXT)' > note"],
    }
    options = ("--suite", write_suite(suite, task), "--sandbox", "bwrap")
    key = prompt_of(suite, task).case.world.image.build.key
    try:
        first = cli("build", *options, "--engine", "docker", "--host-network", env=os.environ | mirror)
        assert "Successfully installed greeting-1" in first.stderr
        assert "blanked out in /root/.config/pip/pip.conf" in first.stderr
        assert TOKEN not in first.stderr
        found = ["grep", "--count", "--fixed-strings", "-e", TOKEN, "-e", secret, find_built(key).archive]
        assert subprocess.run(found, capture_output=True, text=True).stdout == "0\n"
        assert cli("build", *options).stdout == first.stdout.replace("built  ", "ready  ")
        cli("run", *options, "--agent", "careful", "--out", tmp_path / "out")
        assert [each["outcome"] for each in exported(tmp_path / "out")] == ["completed"]
    finally:
        forget(key)
