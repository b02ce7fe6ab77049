"""Frames between the harness and the supervisor.

Frames carry no field types: the receiver reads each field as the message's class declares it, whatever was sent.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, dataclass_transform
else:

    def dataclass_transform():
        return lambda cls: cls


MAX_FRAME = 256 * 1024 * 1024
_WIDTH = 4
_TYPES: "dict[bytes, type[Struct]]" = {}
_READERS: "dict[Any, Callable[[memoryview], Any]]" = {
    bytes: bytes,
    bool: memoryview(b"True").__eq__,
    str: lambda data: data.tobytes().decode(),
    int: int,
    float: float,
    object: memoryview,
    None: lambda _: None,
}


@dataclass_transform()
class Struct:
    """Like a dataclass, which costs too much to import here.

    A field is a scalar, a Struct, a list or a dict. One declared as `object` arrives undecoded, for `reader`.
    """

    def __init_subclass__(cls) -> None:
        _TYPES[cls.__name__.encode()] = cls

    def __init__(self, *values: object, **named: object) -> None:
        vars(self).update(zip(type(self).__annotations__, values, strict=False), **named)


def encode(number: int, message: Struct) -> bytes:
    """Returns one frame. `number` identifies the request, listener or connection that the message is about."""
    return _pack([[type(message).__name__, number, message]])


def take_frame(buffer: bytearray) -> tuple[int, Struct] | None:
    """Removes the first frame from `buffer`, if all of it has arrived."""
    if len(buffer) < _WIDTH:
        return None
    size = int.from_bytes(buffer[:_WIDTH], "big")
    if size > MAX_FRAME:
        raise ValueError(f"a frame of {size} bytes is too long")
    if len(buffer) < _WIDTH + size:
        return None
    name, number, fields = _split(memoryview(buffer[_WIDTH : _WIDTH + size]))
    del buffer[: _WIDTH + size]
    return int(number), reader(_TYPES[bytes(name)])(fields)


def lacking(buffer: bytearray) -> int:
    """Returns how many more bytes the first frame is known to need."""
    return _WIDTH + (int.from_bytes(buffer[:_WIDTH], "big") if len(buffer) >= _WIDTH else 0) - len(buffer)


def prepare_readers(server: type) -> None:
    """Builds the readers for every message, and for the parameters of the `server`'s public methods."""
    methods = (method for name, method in vars(server).items() if not name.startswith("_"))
    for kind in (*_TYPES.values(), *(kind for method in methods for kind in method.__annotations__.values())):
        reader(kind)


def _pack(values: "list[Any]") -> bytes:
    parts: list[bytes] = []
    for value in values:
        kind = type(value)
        if kind is str:
            data = value.encode(errors="replace")
        elif kind is bytes:
            data = value
        elif kind is list:
            data = _pack(value)
        elif kind is dict:
            data = _pack([list(pair) for pair in value.items()])
        elif isinstance(value, Struct):
            data = _pack([getattr(value, name) for name in kind.__annotations__])
        else:
            data = str(value).encode(errors="replace")
        parts += (len(data).to_bytes(_WIDTH, "big"), data)
    return b"".join(parts)


def reader(kind: "Any") -> "Callable[[Any], Any]":
    """Returns a function that decodes a value of that type."""
    if kind not in _READERS:
        container = getattr(kind, "__origin__", None)
        if container is list:
            item = reader(*kind.__args__)
            _READERS[kind] = lambda data: list(map(item, _split(data)))
        elif container is dict:
            key, item = map(reader, kind.__args__)
            _READERS[kind] = lambda data: {key(name): item(value) for name, value in map(_split, _split(data))}
        else:
            fields = list(map(reader, kind.__annotations__.values()))
            _READERS[kind] = lambda data: kind(*[read(part) for read, part in zip(fields, _split(data), strict=True)])
    return _READERS[kind]


def _split(data: memoryview) -> list[memoryview]:
    parts, at, size = [], 0, len(data)
    while at < size:
        start = at + _WIDTH
        at = start + int.from_bytes(data[at:start], "big")
        parts.append(data[start:at])
    return parts
