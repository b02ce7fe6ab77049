import pytest

from redcode.sandbox.container import ENGINES
from redcode.transcript import Language


@pytest.fixture(scope="session", params=["bwrap", *(pytest.param(name, marks=pytest.mark.slow) for name in ENGINES)])
def any_backend(request, named_backend):
    """Every back end must pass every test that uses this."""
    return named_backend(request.param)


@pytest.fixture
async def sandbox(any_backend):
    async with any_backend.open() as opened:
        yield opened


@pytest.fixture
def bash(sandbox):
    async def run(code):
        return (await sandbox.run(Language.BASH, code, timeout=60)).output.decode()

    return run
