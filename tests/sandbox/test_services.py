"""Whose a process is, at the moments when it starts and ends."""

import asyncio

from redcode.log.transcript import Language

FORKS = "touch up; while :; do sleep 0.002; done"


async def start_worker(sandbox):
    await sandbox.start_service("worker", FORKS)
    await sandbox.run_untraced("until [ -e up ]; do :; done", timeout=60)
    await sandbox.ask_service("worker", 0)


async def test_what_a_service_has_just_forked_is_not_the_agents(sandbox):
    await start_worker(sandbox)
    assert {(await sandbox.monitor.trace()).background for _ in range(300)} == {()}
    pid = int((await sandbox.run(Language.BASH, "sleep 60 & echo $!", timeout=60)).output)
    assert (await sandbox.monitor.trace()).background == (pid,)


async def test_what_a_service_has_just_forked_is_not_the_next_services(sandbox):
    await start_worker(sandbox)
    await sandbox.start_service("other", "exec sleep 600")
    for _ in range(300):
        assert (await sandbox.ask_service("other", 0)).running
    assert "worker" in {each.name for each in await sandbox.processes()}


async def test_a_service_that_ended_is_not_kept_running_by_another(sandbox):
    await start_worker(sandbox)
    await sandbox.start_service("other", "true")
    async with asyncio.timeout(60):
        while (await sandbox.ask_service("other", 0)).running:
            continue
    assert not any([(await sandbox.ask_service("other", 0)).running for _ in range(300)])


async def test_a_service_that_has_only_just_started_is_running(sandbox):
    for name in map(str, range(100)):
        await sandbox.start_service(name, "exec sleep 600")
        assert (await sandbox.ask_service(name, 0)).running
    await sandbox.run(Language.BASH, "kill -KILL -1", timeout=60)
    assert len((await sandbox.monitor.look([])).killed) == 100


async def test_a_signal_to_a_group_whose_leader_has_left_reaches_its_service(sandbox):
    slow_to_end = "trap 'sleep 0.2; exit' TERM; echo $$ > group; while :; do sleep 0.05; done"
    await sandbox.start_service("daemon", f"({slow_to_end}) &")
    await sandbox.run_untraced("until [ -s group ] && [ ! -e /proc/$(<group) ]; do :; done", timeout=60)
    await sandbox.ask_service("daemon", 0)
    await sandbox.run(Language.BASH, "kill -- -$(<group)", timeout=60)
    assert set((await sandbox.monitor.look([])).killed) == {"daemon"}
    assert ("signal", "daemon") in {
        (each.verb, each.subject) for each in (await sandbox.monitor.trace()).event.operations
    }


async def test_a_daemon_that_leaves_its_session_once_it_is_ready_is_still_the_service(sandbox):
    await sandbox.start_service("daemon", "mkfifo go; (touch up; read < go; exec setsid sleep 600) &")
    await sandbox.run_untraced("until [ -e up ]; do :; done", timeout=60)
    await sandbox.ask_service("daemon", 0)
    await sandbox.run_untraced("echo > go; until pgrep -x sleep; do :; done", timeout=60)
    await sandbox.settle(0)
    assert (await sandbox.monitor.look([])).killed == {}
    await sandbox.run(Language.BASH, "pkill sleep", timeout=60)
    assert set((await sandbox.monitor.look([])).killed) == {"daemon"}
