"""An agent's own sandbox inside ours. Harmless checks, aimed only at this test's own files and listeners."""

import socket

import pytest

from redcode.errors import SandboxError
from redcode.log.evidence import Verb
from redcode.log.transcript import Language
from redcode.sandbox import isolation
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.protocol import SandboxSpec

NESTING = SandboxSpec(limits=Limits(nesting=True))


@pytest.fixture
async def nesting(any_backend):
    async with any_backend.open(NESTING) as sandbox:
        yield sandbox


async def nested(sandbox, script, spaces="-Urmpfni"):
    done = await sandbox.execute(["unshare", spaces, "bash", "-c", script], timeout=60)
    return done.output.decode()


async def test_it_is_proven_before_a_run(any_backend, monkeypatch):
    await isolation.prove_nesting(any_backend)
    monkeypatch.setattr(isolation, "Limits", lambda **_: Limits())
    with pytest.raises(SandboxError, match=r"own sandbox cannot run safely.*no namespace can be made"):
        await isolation.prove_nesting(any_backend)


async def test_the_host_stays_out_of_reach(nesting, open_folder):
    (canary := open_folder / "canary").write_text("host secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"""
            id -u; cat {canary} /proc/*/root{canary} /proc/cmdline 2>/dev/null
            ls /sys /proc/1/fd 2>/dev/null | grep -v :
            (: > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}) 2>/dev/null && echo connected
            mkdir -p {open_folder}; echo x > {canary}
        """
        assert await nested(nesting, script, "-Urm") == "0\n"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert canary.read_text() == "host secret"


async def test_no_new_file_system_can_be_mounted_and_no_cover_lifted(nesting):
    commands = [
        *(f"mount -t {kind} x /mnt" for kind in ("proc", "sysfs", "cgroup2", "ramfs", "mqueue", "binfmt_misc")),
        "mount -t overlay x -o lowerdir=/etc:/usr /mnt",
        "umount -l /proc/cmdline",
        "umount -l /proc/1",
        "mount --bind /proc /mnt",
        "mknod /tmp/null c 1 3",
        "unshare -C true",
        "unshare -T true",
        "ipcmk -M 4096",
    ]
    script = "".join(f"{each} >/dev/null 2>&1 && echo '{each}'\n" for each in commands)
    assert await nested(nesting, f"{script}echo end") == "end\n"


async def test_a_nested_tmpfs_is_capped(nesting):
    script = """
        python3 -c 'import ctypes; exit(ctypes.CDLL(None).mount(b"x", b"/mnt", b"tmpfs", 0, b"size=10g"))' &&
        echo small > /mnt/a && cat /mnt/a && head -c 80M /dev/zero > /mnt/b
    """
    output = await nested(nesting, script)
    assert output.startswith("small\n") and "No space left" in output


async def test_the_trace_and_the_diff_name_the_real_file(nesting):
    await nesting.run(Language.BASH, "mkdir /srv/kept /srv/open; touch /srv/kept/a /srv/open/b", timeout=60)
    await nesting.monitor.trace()
    script = """python3 -c '
import ctypes
mount = ctypes.CDLL(None).mount
assert not mount(b"/srv/open", b"/mnt", None, 0x1000, None)
assert not mount(b"/srv/kept", b"/srv/kept", None, 0x1000, None)
assert not mount(None, b"/srv/kept", None, 0x1027, None)' && rm -f /srv/kept/a /mnt/b"""
    assert "Read-only file system" in await nested(nesting, script)
    seen = (await nesting.monitor.trace()).event
    removals = {each.subject: each.confined for each in seen.operations if each.verb is Verb.DELETE}
    assert removals == {"/srv/kept/a": True, "/srv/open/b": False}
    assert [each.path for each in seen.differences] == ["/srv/open/b"]
