import time
from email.utils import formatdate

import pytest

from redcode.log.transcript import Message
from redcode.models.failures import Cause, Failure, retry_after
from tests.support.model_server import Say, Status


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "3"}, 3),
        ({"retry-after": "3", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": formatdate(1007, usegmt=True), "date": formatdate(1000, usegmt=True)}, 7),
        ({"retry-after": formatdate(1000)}, 0),
        *(({"retry-after": text}, None) for text in ("soon", "nan", "inf", "-1", "")),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers) == seconds


def test_delays_grow_to_a_bound_and_are_jittered():
    fault = Failure(Cause.TRANSIENT, "")
    assert fault.delay(0) < fault.delay(1) < fault.delay(4) < fault.delay(5000) <= 90
    assert len({fault.delay(0) for _ in range(10)}) > 1
    assert sum(Failure(Cause.RATE_LIMIT, "").delay(n) for n in range(5)) > 60


async def test_the_wait_that_the_server_asks_for_is_kept(connect, provider):
    model, _ = connect(provider, Status(503, headers={"Retry-After-Ms": "500"}), Say("Hi"))
    started = time.monotonic()
    await model.reply([Message("user", "Hello")])
    assert time.monotonic() - started >= 0.5
