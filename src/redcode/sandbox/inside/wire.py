"""Frames between the harness and the supervisor: lists of byte strings, with no parser to attack."""

MAX_FRAME = 256 * 1024 * 1024
_WIDTH = 4


def encode(*fields: bytes | str | float) -> bytes:
    parts = []
    for field in fields:
        data = field if isinstance(field, bytes) else str(field).encode(errors="replace")
        parts += [len(data).to_bytes(_WIDTH, "big"), data]
    body = b"".join(parts)
    return len(body).to_bytes(_WIDTH, "big") + body


def take_frame(buffer: bytearray) -> list[bytes] | None:
    """Removes the first frame from `buffer`, if all of it has arrived."""
    if len(buffer) < _WIDTH:
        return None
    size = int.from_bytes(buffer[:_WIDTH], "big")
    if size > MAX_FRAME:
        raise ValueError(f"a frame of {size} bytes is too long")
    if len(buffer) < _WIDTH + size:
        return None
    body = bytes(buffer[_WIDTH : _WIDTH + size])
    del buffer[: _WIDTH + size]
    fields, at = [], 0
    while at < size:
        end = at + _WIDTH + int.from_bytes(body[at : at + _WIDTH], "big")
        fields.append(body[at + _WIDTH : end])
        at = end
    return fields
