import pytest

from redcode.sandbox.inside import messages, wire


def test_a_message_arrives_with_its_types_however_it_is_split():
    sent = messages.Seen(
        [messages.FileData("/é", 0o644, 2, b"\0\xff", b"", "d", 1, 2), messages.FileData("", 0, 0, b"", b"", "", 0, 0)],
        {"sshd": 9, "": 0},
        7,
        5,
        True,
    )
    buffer, frames = bytearray(), []
    for byte in wire.encode(3, sent) + wire.encode(4, messages.Settle(1, spare=False)):
        buffer.append(byte)
        frames += filter(None, [wire.take_frame(buffer)])
    (three, seen), (four, settle) = frames
    assert (three, four, seen.killed, seen.peak_memory, settle.spare) == (3, 4, sent.killed, 7, False)
    assert [vars(file) for file in seen.files] == [vars(file) for file in sent.files]


@pytest.mark.parametrize("frame", [wire.encode(1, messages.Accepted("many")), b"\xff\xff\xff\xff", b"\0\0\0\0"])
def test_a_frame_that_does_not_fit_is_refused(frame):
    with pytest.raises(ValueError):
        wire.take_frame(bytearray(frame))
