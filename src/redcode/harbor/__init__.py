"""redcode inside Harbor: `exported` writes task folders, and `Environment` plays them in our sandbox."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from redcode.harbor.environment import Environment as Environment


def __getattr__(name: str) -> object:
    # Imported on use, since an export needs no Harbor.
    if name == "Environment":
        from redcode.harbor.environment import Environment

        return Environment
    raise AttributeError(f"module 'redcode.harbor' has no attribute {name!r}")
