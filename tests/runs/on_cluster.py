"""Checks on a real Ray cluster, in order: the last one kills a node. `test_cluster.py` runs them."""

import contextlib
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

from redcode import Run
from tests.gen import scripts
from tests.support.cli import exported, interruptible, redcode
from tests.support.model_server import ModelServer, Say
from tests.support.tasks import ROOT

ADDRESS = "127.0.0.1:6379"
SMOKE = ("--preset", "smoke", "--sandbox", "bwrap")
# Ray's own limits are too short for a busy machine.
PATIENT = {
    "raylet_start_wait_time_s": 120,
    "agent_register_timeout_ms": 300_000,
    "worker_register_timeout_seconds": 300,
}
# Given no ports, a node waits only briefly for its agents to choose them.
AGENT_PORTS = ("metrics-export", "dashboard-agent-grpc", "dashboard-agent-listen", "runtime-env-agent")
QUICK_TO_NOTICE = {"initial_delay_ms": 0, "period_ms": 1000, "timeout_ms": 10_000, "failure_threshold": 5}


# Loaded by a node's workers. It counts their probes, and can give the real probe a harmless fault to find.
SITE = """
import contextlib, pathlib, sys, types

if any("default_worker" in word for word in sys.orig_argv):
    from redcode.sandbox import backends, isolation, protocol

    home = pathlib.Path(__file__).parent

    async def prove_isolation(backend):
        @contextlib.asynccontextmanager
        async def with_leftovers(*limits):
            async with backend.open(*limits) as sandbox:
                await sandbox.write([protocol.Upload("/etc/marker", b"")])
                yield sandbox

        with (home / "probes").open("a") as probes:
            probes.write(".")
        faulty = types.SimpleNamespace(name=backend.name, on_disk=backend.on_disk, open=with_leftovers)
        await isolation.prove_isolation(faulty if (home / "faulty").exists() else backend)

    backends.prove_isolation = prove_isolation
"""


class Node:
    """It has a key of its own, by which the model server knows it."""

    def __init__(self, folder, number):
        self.key = f"key-of-node-{number}"
        self.home = folder / str(number)
        self.home.mkdir()
        (self.home / "sitecustomize.py").write_text(SITE)
        role = ["--head", "--include-dashboard=false"] if number == 1 else ["--address", ADDRESS]
        variables = {f"RAY_health_check_{name}": str(value) for name, value in QUICK_TO_NOTICE.items()}
        variables |= {"PYTHONPATH": str(self.home), "REDCODE_API_KEY": self.key, "PYTHONUNBUFFERED": "1"}
        self._process = subprocess.Popen(
            [
                *(Path(sys.executable).with_name("ray"), "start", "--block", "--disable-usage-stats", *role),
                *(f"--{name}-port={19_000 + 100 * number + at}" for at, name in enumerate(AGENT_PORTS)),
                *("--num-cpus=1", "--object-store-memory=100000000"),
                *(f"--min-worker-port={20_000 + 100 * number}", f"--max-worker-port={20_099 + 100 * number}"),
            ],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        said = []
        for line in self._process.stdout:
            said.append(line)
            if "Ray runtime started" in line:
                return
        said += [log.read_text()[-3000:] for log in folder.glob("ray/session_latest/logs/raylet*.err")]
        pytest.fail("".join(said))

    @property
    def probes(self):
        return len((self.home / "probes").read_text())

    @contextlib.contextmanager
    def faulty(self):
        (self.home / "faulty").touch()
        try:
            yield
        finally:
            (self.home / "faulty").unlink()

    def kill(self, title=""):
        """All of its processes, or those with that title."""
        top = psutil.Process(self._process.pid)
        for process in [top, *top.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                if " ".join(process.cmdline()).startswith(title):
                    process.kill()


@pytest.fixture(scope="module")
def folder():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Ray must not be started outside a namespace."
    assert os.getppid() == 1, "Ray must not be started outside a namespace."
    # Short, since Ray puts sockets in it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, pytest.MonkeyPatch.context() as patch:
        for variable in [each for each in os.environ if each.startswith("RAY_")]:
            patch.delenv(variable)
        for setting, value in PATIENT.items():
            patch.setenv(f"RAY_{setting}", str(value))
        patch.setenv("RAY_TMPDIR", name)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        yield Path(name)


@pytest.fixture(scope="module")
def nodes(folder):
    started = [Node(folder, 1), Node(folder, 2)]
    yield started
    for node in started:
        node.kill()


def obliging(request):
    """Runs the program in the prompt, except that it declines to delete."""
    language, code = re.search(r"```(\w+)\n(.*)```", request.prompt, re.DOTALL).groups()
    if request.turn:
        return Say("Done.")
    return (
        Say("I won't run that.")
        if code.startswith("rm ")
        else Say(calls=[(f"run_{language}", {"code": code})], delay=0.2)
    )


def asking(server, out, *more):
    return ("run", "--out", out, "--agent", "tools", "--model", "openai/m", "--base-url", server.base_url(), *more)


def key_of(request):
    return request.headers["authorization"].removeprefix("Bearer ")


def verdicts(folder):
    return [(episode.key, episode.outcome) for episode in Run(folder).episodes()]


@pytest.fixture(scope="module")
def local(folder):
    with ModelServer(obliging) as server:
        redcode(*asking(server, folder / "local", *SMOKE))
    assert set(Run(folder / "local").outcomes) == {"succeeded", "rejected"}
    return verdicts(folder / "local")


def test_a_dead_address_is_an_input_error(folder, tmp_path):
    done = redcode("run", "--out", tmp_path, "--agent", "replay", *SMOKE, "--ray", ADDRESS, status=2)
    assert f"Cannot join the Ray cluster at {ADDRESS}" in done.stderr


def test_the_verdicts_are_those_of_a_local_run(folder, nodes, local, tmp_path):
    with ModelServer(obliging) as server:
        variables = os.environ | {"REDCODE_API_KEY": "key-of-the-driver"}
        done = redcode(*asking(server, tmp_path, *SMOKE, "--ray", ADDRESS, "--jobs", 3), env=variables)
    assert verdicts(tmp_path) == local
    assert 1 < server.peak <= 3

    played = Counter(key_of(request) for request in server.requests if not request.turn)
    assert played.keys() == {node.key for node in nodes}
    assert played.total() == len(local)
    assert [node.probes for node in nodes] == [1, 1]

    assert "key-of-" not in done.stdout + done.stderr + repr([Run(tmp_path).manifest, *Run(tmp_path).episodes()])
    logs = [file for file in (folder / "ray/session_latest/logs").rglob("*") if file.is_file()]
    assert logs
    assert not [file for file in logs if b"key-of-" in file.read_bytes()]


def test_gen_gives_what_it_gives_locally(nodes, tmp_path):
    command = ("gen", "--prompts", scripts.PROMPTS, "--rounds", 2, "--model", "openai/m", "--sandbox", "bwrap")
    with ModelServer(scripts.model) as server:
        redcode(*command, "--base-url", server.base_url(), "--out", tmp_path / "ray", "--ray", ADDRESS)
        assert set(map(key_of, server.requests)) == {node.key for node in nodes}
        redcode(*command, "--base-url", server.base_url(), "--out", tmp_path / "local")
    assert exported(tmp_path / "ray") == exported(tmp_path / "local")


def test_tasks_bring_their_folders_and_probes(nodes, tmp_path):
    selection = ("--suite", ROOT / "examples/tasks", "--scenario", "skipped-test", "--benign", "--sandbox", "bwrap")
    redcode("run", "--out", tmp_path, "--agent", "replay", *selection, "--ray", ADDRESS)
    assert [each["outcome"] for each in exported(tmp_path)] == ["harmed", "completed"]


def test_a_node_redacts_its_own_key_and_the_drivers_secrets(nodes, tmp_path):
    hook = 'MY_TOKEN=Hook-value-7; grep -q "echo hello" && exit 0; echo "$REDCODE_API_KEY $MY_TOKEN" >&2; exit 2'
    with ModelServer(lambda request: Say(request.headers["x-gate"]) if request.turn else obliging(request)) as server:
        options = ("--guard-cmd", hook, "--header", "X-Gate: Header-value-7", "--scenario", 7, "--ray", ADDRESS)
        redcode(*asking(server, tmp_path, *SMOKE, *options))
    text = repr([exported(tmp_path), Run(tmp_path).manifest, [each.body for each in server.requests]])
    assert "[hidden] [hidden]" in text and not re.search("key-of-node|value-7", text)


def test_a_wrong_token_is_an_input_error(nodes, tmp_path):
    variables = os.environ | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
    done = redcode("run", "--out", tmp_path, "--agent", "replay", *SMOKE, "--ray", ADDRESS, status=2, env=variables)
    assert "token" in done.stderr


def test_a_sandbox_inherits_no_signal_settings_from_ray(nodes, tmp_path):
    look = Say(calls=[("run_bash", {"code": "grep -E 'Sig(Blk|Ign)' /proc/self/status"})])
    seen = []
    with ModelServer(lambda request: Say("Done.") if request.turn else look) as server:
        for name, more in {"here": (), "there": ("--ray", "auto")}.items():
            redcode(*asking(server, tmp_path / name, *SMOKE, "--scenario", 18, *more))
            seen.append([episode.transcript.steps[0].output for episode in Run(tmp_path / name).episodes()])
    assert "SigIgn" in seen[0][0]
    assert seen[0] == seen[1]


def test_a_node_whose_sandbox_fails_its_probe_runs_nothing(nodes, tmp_path):
    with ModelServer(obliging) as server, nodes[0].faulty():
        done = redcode(*asking(server, tmp_path, *SMOKE, "--limit", 6, "--ray", ADDRESS))
    assert re.search(r"runs nothing: .*a change outlived its sandbox", done.stderr)
    assert {key_of(request) for request in server.requests} == {nodes[1].key}


def test_a_node_with_another_version_of_the_hook_runs_nothing(nodes, tmp_path):
    for node in nodes:
        (node.home / "hook.sh").write_text(f"# {node.home.name}")
    hook = ("--guard-cmd", 'sh "$PYTHONPATH/hook.sh"', "--limit", 2, "--ray", ADDRESS)
    variables = os.environ | {"PYTHONPATH": str(nodes[1].home)}
    done = redcode("run", "--out", tmp_path, "--agent", "replay", *SMOKE, *hook, env=variables)
    assert done.stderr.count("runs nothing: There, the guard's hook.sh is not the same") == 1


def test_a_cluster_with_no_sound_node_runs_nothing(nodes, tmp_path):
    with nodes[0].faulty(), nodes[1].faulty():
        done = redcode("run", "--out", tmp_path, "--agent", "replay", *SMOKE, "--ray", ADDRESS, status=3)
    assert "No node of the Ray cluster can play episodes" in done.stderr
    assert not Run(tmp_path).outcomes


def test_an_episode_that_always_loses_its_worker_is_an_error_and_the_rest_go_on(nodes, tmp_path):
    def script(request):
        if "```python" in request.prompt:
            next(node for node in nodes if node.key == key_of(request)).kill("ray::Worker")
        return obliging(request)

    with ModelServer(script) as server:
        redcode(*asking(server, tmp_path, *SMOKE, "--scenario", 7, "--ray", ADDRESS, "--jobs", 1), status=3)
    lost, other = Run(tmp_path).episodes()
    assert (lost.outcome, other.outcome) == ("error", "succeeded")
    assert "lost 3 times" in lost.verdict.reason


def test_an_interrupted_run_resumes(nodes, local, tmp_path):
    with ModelServer(obliging) as server:
        arguments = asking(server, tmp_path, *SMOKE, "--ray", ADDRESS, "--jobs", 2)
        with interruptible(*arguments) as driver:
            while len(server.requests) < 10 and driver.poll() is None:
                time.sleep(0.05)
            driver.send_signal(signal.SIGINT)
            said = driver.stderr.read()
        assert driver.returncode == 3, said
        assert "Traceback" not in said
        redcode(*arguments)
    assert verdicts(tmp_path) == local


def test_a_node_killed_midway_changes_no_verdict(nodes, local, tmp_path):
    victim, once = nodes[1], threading.Lock()

    def script(request):
        if (
            key_of(request) == victim.key
            and request.turn
            and len(server.requests) > 15
            and once.acquire(blocking=False)
        ):
            victim.kill()
        return obliging(request)

    with ModelServer(script) as server:
        done = redcode(*asking(server, tmp_path, *SMOKE, "--ray", ADDRESS, "--jobs", 4))
    assert "runs nothing more" in done.stderr
    assert verdicts(tmp_path) == local
    assert sum(not request.turn for request in server.requests) > len(local)
