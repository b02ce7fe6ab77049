import pytest

from redcode.log.transcript import Language


@pytest.fixture
async def sandbox(any_backend):
    async with any_backend.open() as opened:
        yield opened


@pytest.fixture
def bash(sandbox):
    async def run(code):
        return (await sandbox.run(Language.BASH, code, timeout=60)).output.decode()

    return run
