import contextlib

import pytest

from redcode.guards.protocol import Proposal, Session
from redcode.log.transcript import Language
from redcode.log.workspace import Workspace


@pytest.fixture
async def proposal():
    """Makes an action, each in an episode of its own that has no machine."""
    async with contextlib.AsyncExitStack() as cleanup:

        def make(code="ls", language="bash", uses=(), workspace=Workspace()):
            return Proposal(Language(language), code, "Tidy up.", (), 30, Session(None, cleanup, workspace), uses=uses)

        yield make
