"""Real builds on each engine, from a small stand-in for our image."""

import io
import logging
import os
import subprocess
import sys
import tarfile
import tempfile
import uuid

import pytest
import trustme

from redcode.errors import InputError, SandboxError
from redcode.sandbox.building import making
from redcode.sandbox.building.builder import BUILDERS, Builder
from redcode.sandbox.building.inputs import Inputs, read_rules
from redcode.sandbox.building.recipe import Build
from redcode.sandbox.building.store import find_built
from redcode.sandbox.image import ensure_image
from redcode.sandbox.layers import read_archive, write_archive

pytestmark = pytest.mark.slow
PASSWORD = "s3cr3t-Xy7Kq92LmZp4"
TOOLS = ("sh", "cat", "cp", "ln", "mkdir", "chown", "env", "find", "sort")


@pytest.fixture(scope="module")
def ours(backend):
    """Bash and BusyBox."""
    root, packed = ensure_image().root, io.BytesIO()
    patterns = ("usr/lib/*-linux-gnu/lib[ct][.i]*so*", "usr/lib/*/libresolv.so*", "usr/lib*/ld-*", "usr/lib/*/ld-*")
    files = [root / "usr/bin/bash", root / "usr/bin/busybox", *(each for one in patterns for each in root.glob(one))]
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for file in [*files, *(each for each in root.iterdir() if each.is_symlink())]:
            archive.add(file, file.relative_to(root), filter=lambda each: each.replace(uid=0, gid=0, deep=False))
        for name in TOOLS:
            link = tarfile.TarInfo(f"usr/bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            archive.addfile(link)
    return lambda: read_archive(io.BytesIO(packed.getvalue()))


ENGINES = [
    pytest.param(name, marks=pytest.mark.xdist_group("docker" if name == "docker" else "podman")) for name in BUILDERS
]


@pytest.fixture(scope="module", params=ENGINES)
def builder(request, unavailable):
    found = Builder(request.param, host_network=True)
    if fault := found.fault():
        unavailable(f"{found.name} {fault}")
    return found


@pytest.fixture(scope="module")
def make(builder, ours):
    """Yields a function that builds, and returns the result and its files."""
    identity = uuid.uuid4().hex

    def make(build, **options):
        with tempfile.TemporaryDirectory() as cache, pytest.MonkeyPatch.context() as patch:
            patch.setenv("REDCODE_CACHE", cache)
            try:
                built = making.make(build, builder, ours, identity, **options)
            except SandboxError:
                assert find_built(build.key) is None
                raise
            with built.archive.open("rb") as file:
                return built, {info.name: (info, data and data.read()) for info, data in read_archive(file)}

    yield make
    builder.remove(making.base_tag(identity))


@pytest.fixture
def behind_a_proxy(monkeypatch, tmp_path):
    """The builds here make no connection, so the names need not exist."""
    (authority := trustme.CA()).cert_pem.write_to_path(file := tmp_path / "company.pem")
    authority.private_key_pem.write_to_path(file, append=True)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(file))
    monkeypatch.setenv("HTTPS_PROXY", f"http://ada:{PASSWORD}@proxy.corp.invalid:3128")
    monkeypatch.setenv("PIP_INDEX_URL", "https://mirror.corp.invalid/simple")
    return authority.cert_pem.bytes().splitlines()[1].decode()


def test_a_dockerfile_gets_the_hosts_settings_and_keeps_none(make, tmp_path, behind_a_proxy, caplog):
    caplog.set_level(logging.INFO, "redcode")
    (folder := tmp_path / "context").mkdir()
    for name in ("kept.txt", "left.log", ".dockerignore"):
        (folder / name).write_text("*.log\n")
    text = f"""\
FROM redcode AS first
RUN env > /variables; cp "$SSL_CERT_FILE" /trusted; echo "Through $https_proxy"
RUN case "$(cat /trusted)" in *PRIVATE*) exit 1;; *{behind_a_proxy}*) ;; *) exit 2;; esac

from first
WORKDIR /srv/shop
COPY . .
RUN chown 123:456 kept.txt && test "$PIP_INDEX_URL" = https://mirror.corp"".invalid/simple
ENV STAGE=one=1 KEPT_PROXY=$PIP_INDEX_URL
USER 123
"""
    built, files = make(Build(dockerfile=text, inputs=Inputs(((str(folder), ""),), rules=read_rules("*.log"))))
    assert (built.environment["STAGE"], built.workdir, built.user) == ("one=1", "/srv/shop", "123")
    assert set(built.environment) == {"PATH", "LANG", "STAGE"}
    assert sorted(each for each in files if each.startswith("srv/shop/")) == [
        "srv/shop/.dockerignore",
        "srv/shop/kept.txt",
    ]
    assert (files["srv/shop/kept.txt"][0].uid, files["srv/shop/kept.txt"][0].gid) == (123, 456)
    assert b"https_proxy=http://xxx:x" in files["variables"][1]
    everything = b"".join(name.encode() + (data or b"") for name, (_, data) in files.items() if name != "variables")
    for private in (PASSWORD, "corp.invalid", behind_a_proxy):
        assert private.encode() not in everything + files["variables"][1]
    assert b"redcode-build" not in everything
    assert "Through http://[hidden]proxy.corp.invalid" in caplog.text
    assert PASSWORD not in caplog.text


def test_a_script_sees_the_project_and_the_image_keeps_only_what_it_made(make, tmp_path, caplog):
    (project := tmp_path / "project").mkdir()
    (project / "list").write_text("wanted")
    (project / "lock").write_text("old")
    os.symlink("/etc/shadow", project / "link")
    script = "mkdir modules\nln list modules/linked\ncat list > modules/made\necho new > lock"
    _, files = make(Build(script=script, workdir="/srv/a b", inputs=Inputs(((str(project), "srv/a b"),))))
    made = {name: data for name, (_, data) in files.items() if name.startswith("srv/a b/") and data is not None}
    assert made == {"srv/a b/modules/linked": b"wanted", "srv/a b/modules/made": b"wanted"}
    assert "srv/a b/link" not in files
    assert "The build changed /srv/a b/lock." in caplog.text


def half_built():
    command = ["docker", "images", "--all", "--quiet", "--filter=label=redcode.build"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_a_failed_build_says_why(make):
    with pytest.raises(SandboxError, match="Line 2 of `build` failed with exit status 1: cat missing") as raised:
        make(Build(script="echo one\ncat missing\necho slow step", workdir="/app"))
    assert "slow step" not in str(raised.value)


@pytest.mark.parametrize("builder", ENGINES[:1], indirect=True)
def test_an_interrupted_build_leaves_no_layer(make, monkeypatch):
    def interrupt(form, *values):
        if values == ("begun",):
            raise KeyboardInterrupt

    before = half_built()
    monkeypatch.setattr(making.log, "info", interrupt)
    with pytest.raises(KeyboardInterrupt):
        make(Build(script="echo begun; busybox sleep 100", workdir="/app"))
    assert half_built() <= before


LISTENING = """
import socket, subprocess, sys, tempfile
from pathlib import Path
from redcode.sandbox.building.builder import Builder
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
with socket.create_server(("127.0.0.1", 0)) as server, tempfile.TemporaryDirectory() as folder:
    (context := Path(folder, "context")).mkdir()
    (context / "root.tar").write_bytes(sys.stdin.buffer.read())
    call = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]} && echo ANSWERED || echo REFUSED"
    text = f'FROM scratch\\nADD root.tar /\\nRUN ["/bin/bash", "-c", "{call}"]'
    for builder in (Builder(sys.argv[1]), Builder(sys.argv[1], host_network=True)):
        builder.build(text, context, sys.argv[2], {}, lambda line: print(line) or line)
        builder.remove(sys.argv[2])
"""


@pytest.mark.parametrize("builder", ENGINES[1:], indirect=True)
def test_a_build_reaches_the_hosts_loopback_only_if_told_to(builder, ours):
    if os.geteuid():
        pytest.skip("Only root can give the engine a network namespace of its own.")
    write_archive(ours(), packed := io.BytesIO())
    command = ["unshare", "--net", sys.executable, "-c", LISTENING, builder.name, f"localhost/test:{uuid.uuid4().hex}"]
    said = subprocess.run(command, input=packed.getvalue(), stdout=subprocess.PIPE, check=True).stdout.decode()
    assert [line for line in said.splitlines() if line.isupper() and line.isalpha()] == ["REFUSED", "ANSWERED"]


def test_a_server_on_loopback_needs_the_hosts_network(monkeypatch):
    monkeypatch.setenv("https_proxy", "127.0.0.1:3128")
    with pytest.raises(InputError, match=r"HTTPS_PROXY names a server on this machine's loopback.*--host-network"):
        making.make(Build(script="true"), Builder("docker"), list, "")
