"""A snapshot opens as a new sandbox, with or without protected paths."""

import pytest

from redcode.log.transcript import Language
from redcode.sandbox.protocol import MIB, SandboxSpec
from redcode.sandbox.snapshot import Protected, Snapshot, TooLargeError


async def run(sandbox, code):
    done = await sandbox.run(Language.BASH, code, timeout=120)
    assert done.exit_code == 0, done.output
    return done.output.decode().split()


async def test_one_snapshot_outlives_its_sandbox_and_opens_in_two_ways(backend):
    async with backend.open() as sandbox:
        await run(sandbox, "mkdir tests; echo old > tests/a")
        originals = await Snapshot.take(sandbox, only=["/app/tests/a", "/run/aside"])
        await run(sandbox, "echo new > tests/a; ln tests/a link; echo log > hidden")
        snapshot = await Snapshot.take(sandbox)
    async with snapshot.open(backend, SandboxSpec()) as copy:
        assert await run(copy, "cat tests/a link hidden") == ["new", "new", "log"]
    async with snapshot.open(backend, SandboxSpec(), Protected(originals, "/run/aside"), ["/app/hidden"]) as copy:
        assert await run(copy, "cat tests/a link /run/aside/app/tests/a; ls") == ["old", "new", "new", "link", "tests"]


@pytest.mark.parametrize("code", ["cp z tests", "ln z tests", "ln -s /etc tests", "mkfifo tests", ":"])
async def test_a_protected_file_survives_whatever_replaces_its_folder(backend, code):
    async with backend.open() as sandbox:
        await run(sandbox, "mkdir tests; echo old > tests/a")
        protected = Protected(await Snapshot.take(sandbox, only=["/app/tests/a", "/run/aside"]), "/run/aside")
        await run(sandbox, f"rm -r tests; seq 9999 > z; {code}")
        async with Snapshot.stream(sandbox).open(backend, SandboxSpec(), protected) as copy:
            assert await run(copy, "cat tests/a; tail -1 z; ls tests") == ["old", "9999", "a"]


async def test_a_large_snapshot_is_streamed_or_refused_and_never_kept(backend):
    async with backend.open() as sandbox:
        digest = await run(sandbox, "head -c 9M /dev/urandom > large; md5sum large")
        with pytest.raises(TooLargeError):
            await Snapshot.take(sandbox, most=8 * MIB)
        streamed = Snapshot.stream(sandbox)
        for _ in range(2):
            async with streamed.open(backend, SandboxSpec()) as copy:
                assert await run(copy, "md5sum large") == digest
        assert streamed.pieces == []
