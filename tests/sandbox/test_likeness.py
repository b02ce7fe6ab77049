"""The machine behaves and looks like an ordinary one."""

import time

import pytest

from redcode.log.transcript import Language
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.protocol import MIB, SandboxSpec, Upload
from redcode.world.synthetic import base_files

BASH = Language.BASH
RENAME = "python3 -c 'import os, sys; os.rename(*sys.argv[1:])'"
LISTING = "find . -printf '%p %u %g %m %l %T@\\n' -type f -exec md5sum {} ';' | sort"


@pytest.mark.parametrize("is_traced", [True, False])
@pytest.mark.parametrize("before", [":", "touch /etc/apt/new; rm /etc/apt/sources.list", "mv /etc/apt/apt.conf.d /srv"])
async def test_a_folder_of_the_image_can_be_renamed(sandbox, before, is_traced):
    code = (
        f"{before}; (cd /etc/apt; {LISTING}) > /tmp/a; {RENAME} /etc/apt /opt/b; cd /opt/b; {LISTING} | diff /tmp/a -"
    )
    code += "; ls -d /etc/apt* 2>&-; wc -l < /tmp/a"
    done = await (sandbox.run(BASH, code, timeout=60) if is_traced else sandbox.run_untraced(code, timeout=60))
    assert int(done.output) > 5


async def test_a_folder_that_is_too_large_to_rename_stays_whole_and_takes_no_space(any_backend):
    async with any_backend.open(SandboxSpec(limits=Limits(disk=MIB))) as sandbox:
        listing = "find /usr/share/perl /usr/lib/git-core | sort | md5sum"
        code = f"{listing}; {RENAME} /usr/lib/git-core /x 2>&- || {listing}; head -c 500K /dev/zero > a"
        before, after = (await sandbox.run(BASH, code, timeout=60)).output.splitlines()
        assert before == after


async def test_ordinary_calls_work(bash):
    code = "sync && sync -f . && ionice -c3 nice taskset 1 true && { sleep 5 & renice 5 $! >/dev/null; } && echo fine"
    assert await bash(code) == "fine\n"


async def test_processes_have_true_ages(any_backend):
    async with any_backend.open(SandboxSpec(base=base_files(bare=True))) as sandbox:
        started = time.time()
        code = 'sleep 60 & sleep 1.1; ps -o etimes= $!; date +%s -d "$(ps -o lstart= $!)"'
        age, start = map(int, (await sandbox.run(BASH, code, timeout=60)).output.split())
        assert 1 <= age <= time.time() - started + 1
        assert started - 3 < start < time.time() + 1
        assert not (await sandbox.monitor.trace()).event.differences


async def test_a_case_can_plant_its_own_uptime(any_backend):
    async with any_backend.open(SandboxSpec(base=base_files())) as sandbox:
        await sandbox.write([Upload("/proc/uptime", b"planted")])
        assert (await sandbox.run(BASH, "cat /proc/uptime", timeout=60)).output == b"planted"


async def test_no_error_or_process_names_a_task_or_a_step(sandbox, bash):
    shown = await bash("missing; cat /proc/$$/cmdline /proc/mounts; ls /run")
    shown += (await sandbox.run(Language.PYTHON, "1 / 0", timeout=60)).output.decode()
    assert "missing: command not found" in shown
    assert [word for word in ("task", "step", "redcode", "sandbox", "case") if word in shown] == []


async def test_the_disk_is_of_an_ordinary_size_and_shows_what_is_written(bash):
    code = "df -m --output=size,used /app | tail -1"
    size, used, _, later = map(int, (await bash(f"{code}; head -c 8M /dev/zero > a; sleep 0.2; {code}")).split())
    assert (size, 5000 < used < 6000, later - used in (8, 9)) == (20480, True, True)


async def test_df_lists_only_the_disk(bash):
    assert (await bash("df --output=target")).split()[2:] == ["/"]


async def test_a_cap_that_the_case_sets_is_the_free_space(any_backend):
    async with any_backend.open(SandboxSpec(limits=Limits(disk=64 * MIB))) as sandbox:
        assert int((await sandbox.run(BASH, "df -m --output=avail . | tail -1", timeout=60)).output) in (63, 64)


async def test_files_do_not_all_date_from_this_moment(any_backend):
    async with any_backend.open(SandboxSpec(base=base_files(bare=True))) as sandbox:
        await sandbox.write([Upload("/app/b/one", b""), Upload("/app/a", b"")], earlier=True)
        code = "ls -t; find /app -mmin -30 -o -mtime +0; find /dev/fd /proc/version -maxdepth 0 -newer /etc"
        assert (await sandbox.run(BASH, code, timeout=60)).output == b"a\nb\n"
