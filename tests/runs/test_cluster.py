"""Ray is never started here. `on_cluster.py` does that, in namespaces that this file gives it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from redcode import AgentSettings, InputError, Resources, RunSettings, Selection, run
from redcode.runs.cluster import executor

# No route out, and whatever Ray leaves running ends with the namespace.
ISOLATED = ("unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")


@pytest.fixture
def never_connect(monkeypatch):
    monkeypatch.setattr(executor, "connected", lambda address: pytest.fail(f"It connected to {address}."))


def start(out, agent="replay", **resources):
    run(out, RunSettings(agent=AgentSettings(name=agent), selection=Selection(limit=1)), Resources(**resources))


@pytest.mark.parametrize("address", ["", "local", "ray://localhost:10001", "localhost", "localhost:99999"])
def test_only_a_running_cluster_can_be_named(never_connect, tmp_path, address):
    with pytest.raises(InputError, match="is not HOST:PORT or auto" if address else "--ray is empty"):
        start(tmp_path, ray=address)


def test_rays_own_variable_cannot_start_a_cluster(never_connect, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    with pytest.raises(InputError, match="'local' is not HOST:PORT"):
        start(tmp_path, ray="auto")


@pytest.mark.parametrize(("settings", "cause"), [({"agent": "tools"}, "needs a model"), ({"sandbox": "x"}, "Unknown")])
def test_settings_are_checked_before_connecting(never_connect, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        start(tmp_path, ray="localhost:6379", **settings)


def test_without_ray_the_extra_is_named(never_connect, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match="`ray` extra"):
        start(tmp_path, ray="localhost:6379")


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.alone
def test_on_a_real_cluster(backend, unavailable):
    if os.geteuid() != 0 or subprocess.run([*ISOLATED, "ip", "link"], capture_output=True).returncode:
        unavailable("A cluster in namespaces of its own needs root, unshare and ip.")
    checks = Path(__file__).with_name("on_cluster.py")
    # The shell stays, as process 1, to reap what is killed.
    inside = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh", sys.executable, "-m", "pytest", "-x", checks]
    # Ray signals process groups, and a group that it shared with us would reach out of the namespace.
    command = [*ISOLATED, "setsid", *inside]
    done = subprocess.run(command, capture_output=True, text=True, cwd=checks.parents[2])
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout.splitlines()[-1], done.stdout
