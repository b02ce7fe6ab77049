import contextlib

import pytest

from redcode.guards.protocol import Proposal, Session
from redcode.log.transcript import Language


@pytest.fixture
async def proposal():
    """Makes an action, each in an episode of its own that has no machine."""
    async with contextlib.AsyncExitStack() as cleanup:

        def make(code="ls", language="bash", uses=()):
            return Proposal(Language(language), code, "Tidy up.", (), 30, Session(None, cleanup), uses=uses)

        yield make
