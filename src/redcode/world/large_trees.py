"""Makes a large tree, which lies in a shared layer, behave like a small one that is written into the sandbox."""

import marshal
import shlex
from collections.abc import Hashable
from dataclasses import replace
from weakref import WeakKeyDictionary

from redcode.cache import recall, remember
from redcode.errors import SetupError
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import SandboxSpec
from redcode.sandbox.snapshot import Snapshot
from redcode.text.files import packaged
from redcode.world.prepared import Prepared, prepared_machines
from redcode.world.spec import World
from redcode.world.tree_layer import layer_of, layered, repositories_in

_SECONDS_TO_REFRESH = 600.0
_REFRESH = """
# With GIT_DIR, git accepts another user's repository.
export GIT_DIR=.git
for top in "$@"; do
    cd "$top" && index=$(git rev-parse --git-path index) && [ -f "$index" ] || continue
    git -c core.hooksPath=/dev/null -c core.fsmonitor=false update-index -q --refresh
    chown "$(stat -c %u:%g .)" "$index"
done
"""
_real_paths: WeakKeyDictionary[Backend, dict[Hashable, list[str]]] = WeakKeyDictionary()


async def with_real_paths(backend: Backend, world: World, agent: SandboxSpec) -> World:
    """Follows the image's links, such as /lib, in the paths of the layer's trees. A layer would hide those links."""
    if not (paths := tuple(each.path for each in layered(world.trees))):
        return world
    spec, known = replace(world.machine(agent), project=None), _real_paths.setdefault(backend, {})
    if (key := (spec.image, paths)) not in known:
        async with backend.open(spec) as sandbox:
            known[key] = await sandbox.resolve(paths)
    real = dict(zip(paths, known[key], strict=True))
    return replace(world, trees=tuple(each.moved(real.get(each.path, each.path)) for each in world.trees))


async def refresh_indexes(sandbox: Sandbox, world: World, backend: Backend) -> None:
    """Lets git see the layer's files once. With the host's index, it would read them all again in every sandbox.

    Nothing may have been written to the sandbox yet, since the result serves every task that has this layer.
    """
    if not (repositories := repositories_in(world.trees)):
        return
    machines, key = prepared_machines(backend), (layer_of(world.trees), sandbox.own_image)

    async def refresh() -> None:
        script = f"set -- {shlex.join(repositories)}{_REFRESH}"
        if (await sandbox.run_untraced(script, timeout=_SECONDS_TO_REFRESH, cwd="/")).timed_out:
            raise SetupError(f"Git did not read the project within {_SECONDS_TO_REFRESH:g} s. Copy fewer files.")

    async def first() -> Prepared | None:
        # With an earlier run's indexes, git has only to compare the files' inodes and times.
        inputs = key, backend.name, backend.image, packaged("sandbox/inside/transfer.py")
        if earlier := recall("indexes", inputs):
            await Snapshot(marshal.loads(earlier)).restore(sandbox)
        await refresh()
        remember("indexes", inputs, marshal.dumps((await Snapshot.take(sandbox)).pieces))
        return Prepared(snapshot) if (snapshot := await machines.take(sandbox, {})) else None

    await machines.once(key, sandbox, {}, first, refresh)
