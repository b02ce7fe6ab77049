"""The one way to copy a machine's files: take a snapshot of a sandbox, and open it as a new sandbox."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from redcode.errors import SandboxError
from redcode.sandbox.inside import messages
from redcode.sandbox.inside.supervisor import Supervisor
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import MIB, SandboxSpec, Upload
from redcode.sandbox.spool import Extent, SpoolFile

_SPARE_DISK = 64 * MIB


class TooLargeError(SandboxError):
    """The files exceed the size that was allowed for their snapshot."""


@dataclass(frozen=True, slots=True)
class Protected:
    """Paths that keep their earlier content when a snapshot is opened, whatever the agent has done to them since."""

    originals: "Snapshot"
    """An earlier snapshot of `only` those paths."""
    aside: str
    """The folder that receives the agent's versions of the paths. It must lie within one of them."""
    files: Sequence[Upload] = ()
    """Written over the originals."""


@dataclass(slots=True)
class Snapshot:
    """The files of a sandbox that differ from its image. Processes are not part of it."""

    pieces: list[bytes] = field(default_factory=list)
    """The packed files. They are hostile input, so the host never parses them: only another sandbox does."""
    _request: messages.Pack = field(default_factory=messages.Pack)
    _source: Sandbox | None = None
    """The sandbox to read the files from, as long as they are not in `pieces`."""

    @classmethod
    async def take(
        cls, sandbox: Sandbox, *, only: Sequence[str] = (), most: int = 0, whole: bool = False
    ) -> "Snapshot":
        """Reads the files into memory, where they outlive the sandbox.

        `only` limits the snapshot to those paths and all below them. With `most`, a snapshot of more bytes raises
        TooLargeError, and files that have not changed give the same pieces each time, so that snapshots can share them.
        `whole` includes the image's files in `only`, so that `restore` can replace those paths in a running sandbox.
        """
        request = messages.Pack(list(only), most, whole=whole)
        return cls([piece.data async for piece in _pack(sandbox, request)], request)

    @classmethod
    def stream(cls, sandbox: Sandbox, *, shared_memory: bool = False) -> "Snapshot":
        """Returns a snapshot that reads the files only when it is opened, and holds one piece of them at a time.

        `shared_memory` includes /dev/shm. To open it twice, the sandbox must stay open and unchanged in between.
        """
        return cls([], messages.Pack(shared_memory=shared_memory), sandbox)

    @contextlib.asynccontextmanager
    async def open(
        self, backend: Backend, spec: SandboxSpec, protected: Protected | None = None, without: Sequence[str] = ()
    ) -> AsyncIterator[Sandbox]:
        """Starts a sandbox that has these files, except the paths `without`. `spec` must have the original's image."""
        usual = spec.limits
        # The snapshot and the protected originals may each fill a disk.
        limits = messages.Limits(usual.memory, usual.processes, 2 * usual.disk + _SPARE_DISK, usual.output)
        async with backend.open(replace(spec, limits=limits)) as sandbox:
            if protected:
                # The agent's files come last, so that nothing is written through a link that the agent made.
                await protected.originals.restore(sandbox)
                await sandbox.write(protected.files)
            await self.restore(sandbox, protected, without)
            yield sandbox

    async def restore(self, sandbox: Sandbox, protected: Protected | None = None, without: Sequence[str] = ()) -> None:
        """Writes the files into a sandbox. Unless the snapshot is `whole`, nothing may have run there yet."""
        roots, aside = (protected.originals._request.only, protected.aside) if protected else (self._request.only, "")
        async with contextlib.aclosing(self._read()) as pieces:
            async for piece in pieces:
                await sandbox.channel.call(Supervisor.unpack, piece, roots, aside, list(without))

    async def _read(self) -> AsyncGenerator[bytes]:
        if self._source is None:
            for data in self.pieces:
                yield data
            return
        async with contextlib.aclosing(_pack(self._source, self._request)) as pieces:
            is_first = True
            async for piece in pieces:
                if is_first and piece.last:
                    # One piece is cheap to keep, and saves packing the files again for the next sandbox.
                    self.pieces, self._source = [piece.data], None
                is_first = False
                yield piece.data


@dataclass(frozen=True, slots=True)
class StoredSnapshot:
    """An exact snapshot, with /dev/shm and `details`, that waits on the host's disk and takes no memory."""

    _file: SpoolFile
    _pieces: tuple[Extent, ...]
    _details: Extent
    counts: Mapping[str, int]
    """How often each of the `sought` texts occurs in it."""

    @classmethod
    async def take(cls, sandbox: Sandbox, file: SpoolFile, sought: Iterable[str] = ()) -> "StoredSnapshot | None":
        """Nothing may run in the sandbox. Returns None if it cannot be copied exactly. Raises OSError."""
        if not (details := await sandbox.channel.call(Supervisor.collect_details)):
            return None
        pieces, counts = [], {text: details.count(text.encode()) for text in sought}
        async with contextlib.aclosing(_pack(sandbox, messages.Pack(shared_memory=True))) as packed:
            async for piece in packed:
                pieces.append(file.append(piece.data))
                counts = {text: count + piece.data.count(text.encode()) for text, count in counts.items()}
        return cls(file, tuple(pieces), file.append(details), counts)

    async def restore(self, sandbox: Sandbox, replaced: Mapping[str, str]) -> None:
        """Writes the files into a sandbox in which nothing runs. Each of `replaced` must keep its length."""
        for extent in self._pieces:
            piece = self._file.read(extent)
            for old, new in replaced.items():
                piece = piece.replace(old.encode(), new.encode())
            await Snapshot([piece]).restore(sandbox)
        await sandbox.channel.call(Supervisor.apply_details, self._file.read(self._details))


async def _pack(sandbox: Sandbox, request: messages.Pack) -> AsyncGenerator[messages.Packed]:
    async with sandbox.packing:
        piece = await sandbox.channel.call(Supervisor.pack, request)
        while not piece.last:
            yield piece
            piece = await sandbox.channel.call(Supervisor.pack_more)
    if piece.too_large:
        raise TooLargeError(f"The sandbox's files are over {request.most:,} bytes, which is the limit for a snapshot.")
    yield piece
