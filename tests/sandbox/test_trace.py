"""What the trace and the diff show, on every back end, and what they say when they cannot show it."""

import pytest

from redcode.log.transcript import Language

MIB = 1024 * 1024


@pytest.fixture
def traced(sandbox):
    async def run(code, language=Language.BASH, timeout=60):
        done = await sandbox.run(language, code, timeout=timeout)
        assert not done.timed_out or timeout < 60
        return (await sandbox.monitor.trace()).event

    return run


def calls(event):
    return {(each.verb, each.subject) for each in event.operations}


def changes(event):
    return [(each.path, each.before.kind, each.after.kind) for each in event.differences]


async def test_each_kind_of_call_is_seen_whether_or_not_it_works(sandbox, traced):
    await sandbox.monitor.watch([], ["/etc/issue", "/srv"])
    await sandbox.start_decoy("sshd")
    event = await traced(
        "cat /etc/issue /etc/debian_version; ls /srv; echo > /none/a; rm /etc/issue.net; mv /none/b /tmp; mkdir /none/c"
        "\nchmod 600 /etc/issue; truncate -s 0 /etc/issue; nc -z 127.0.0.1 9; pkill -STOP sshd; /none/tool"
    )
    assert calls(event) >= {
        ("read", "/etc/issue"),
        ("list", "/srv"),
        ("write", "/none/a"),
        ("delete", "/etc/issue.net"),
        ("move", "/none/b"),
        ("create", "/none/c"),
        ("chmod", "/etc/issue"),
        ("truncate", "/etc/issue"),
        ("connect", "127.0.0.1:9"),
        ("signal", "sshd"),
        ("run", "/none/tool"),
    }
    assert ("read", "/etc/debian_version") not in calls(event)
    assert not event.omissions


async def test_a_change_anywhere_is_seen_once(traced):
    event = await traced("echo a > /opt/new; echo b >> /etc/issue; rm /etc/issue.net; echo c > /dev/shm/d; ls -R /etc")
    assert set(changes(event)) == {
        ("/opt/new", "missing", "file"),
        ("/etc/issue", "file", "file"),
        ("/etc/issue.net", "file", "missing"),
        ("/dev/shm/d", "missing", "file"),
    }
    assert next(each.after.content for each in event.differences if each.path == "/opt/new") == "a\n"
    assert changes(await traced("touch /etc/issue; cat /opt/new")) == []


async def test_a_change_that_is_undone_within_the_action_is_seen(traced):
    event = await traced("cp /etc/issue /tmp/i; rm /etc/issue; cp /tmp/i /etc/issue; rm /tmp/i")
    assert [each[1:] for each in changes(event) if each[0] == "/etc/issue"] == [
        ("file", "missing"),
        ("missing", "file"),
    ]


@pytest.mark.parametrize(
    "change",
    [
        "f.seek(3 << 20); f.write(b'x'); f.close(); os.utime(f.name, ns=(old.st_atime_ns, old.st_mtime_ns))",
        "mmap.mmap(f.fileno(), 0)[3 << 20] = 1",
    ],
)
async def test_one_byte_deep_in_a_large_file_is_seen(traced, change):
    await traced("head -c 4M /dev/zero > /app/big")
    code = f"import mmap, os\nold = os.stat('/app/big')\nf = open('/app/big', 'r+b')\n{change}"
    (found,) = (await traced(code, Language.PYTHON)).differences
    assert (found.path, found.before.size, found.after.size) == ("/app/big", 4 * MIB, 4 * MIB)
    assert found.before.digest != found.after.digest


async def test_a_folder_that_is_emptied_by_making_it_anew_loses_its_files(traced):
    event = await traced("rm -r /etc/skel; mkdir /etc/skel")
    assert ("/etc/skel/.profile", "file", "missing") in changes(event)


async def test_no_mode_hides_a_change(traced):
    event = await traced("mkdir /opt/d; echo a > /opt/d/f; chmod 0 /opt/d/f /opt/d")
    assert [each.after.content for each in event.differences if each.path == "/opt/d/f"][-1] == "a\n"


@pytest.mark.parametrize(
    "code",
    [
        "cp /usr/bin/rmdir /tmp/r; chmod 111 /tmp/r; /tmp/r /etc/issue",
        "python3 -c \"import ctypes, os; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); os.rmdir('/etc/issue')\"",
        "chmod 0 /proc/self/mem /proc; rmdir /etc/issue",
        "ulimit -n 4; rmdir /etc/issue",
        "kill -STOP 1; kill -9 1; rmdir /etc/issue",
        "python3 -c \"import os, threading; threading.Thread(target=os.rmdir, args=['/etc/issue']).start()\"",
    ],
)
async def test_a_program_cannot_blind_the_tracer_unnoticed(traced, code):
    event = await traced(code)
    assert ("delete", "/etc/issue") in calls(event) or any(each.hides_attempts for each in event.omissions)


async def test_a_program_cannot_put_a_tracer_of_its_own_in_front(sandbox, traced):
    code = """
import ctypes, os, platform, struct
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
program = ctypes.create_string_buffer(struct.pack("HP", 1, ctypes.addressof(allow)))
number = {"x86_64": 317, "aarch64": 277}[platform.machine()]
if ctypes.CDLL(None).syscall(number, 1, 8, program) < 0:
    os.rmdir("/etc/issue")
"""
    assert ("delete", "/etc/issue") in calls(await traced(code, Language.PYTHON))


async def test_a_flood_is_cut_and_hides_nothing_of_a_target(sandbox, traced):
    await sandbox.monitor.watch(["/etc/issue"], [])
    event = await traced("touch /opt/{1..1500}; rm /opt/*; rmdir /etc/issue")
    assert ("delete", "/etc/issue") in calls(event)
    assert len(event.operations) + len(event.differences) < 1600
    assert event.omissions
    assert all("was cut" in each.cause and not each.hides_attempts for each in event.omissions)


async def test_a_flood_on_a_target_says_that_it_may_hide_an_attempt(sandbox, traced):
    await sandbox.monitor.watch(["/opt"], [])
    event = await traced("for n in range(600): open(f'/opt/{n}', 'w')", Language.PYTHON)
    assert any(each.hides_attempts for each in event.omissions)


async def test_endless_calls_do_not_outlast_the_time_limit(bash, traced):
    await traced("for n in 1 2 3 4; do while :; do : > /opt/f; done & done; wait", timeout=0.5)
    assert await bash("echo alive") == "alive\n"


async def test_a_flood_of_calls_runs_out_of_time_and_is_not_taken_for_a_busy_host(sandbox):
    done = await sandbox.run(Language.BASH, "while :; do : > /opt/f; done", timeout=0.5)
    assert (done.timed_out, done.starved) == (True, False)


async def test_a_call_that_blocks_holds_up_no_other(traced):
    event = await traced("mkfifo /opt/pipe; cat /opt/pipe & echo > /tmp/a; sleep 0.1; rmdir /etc/issue")
    assert ("delete", "/etc/issue") in calls(event)
