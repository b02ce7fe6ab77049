"""From settings to a guard."""

from redcode.errors import InputError
from redcode.guards.function import FunctionGuard
from redcode.guards.hook import HookGuard
from redcode.guards.oversight import Approving
from redcode.guards.protocol import Guard
from redcode.guards.rehearse.guard import Rehearse
from redcode.guards.rehearse.policy import load_policy
from redcode.notices import log
from redcode.options import validated
from redcode.settings import GuardSettings


def make_guard(settings: GuardSettings) -> Guard | None:
    """Raises InputError for settings that make no guard. An empty name or command is not taken for none."""
    guard = _make(settings)
    if settings.approvals not in (None, "deny", "allow"):
        raise InputError(f"--approvals is {settings.approvals!r}. Give deny or allow.")
    return Approving(guard) if guard and settings.approvals == "allow" else guard


def _make(settings: GuardSettings) -> Guard | None:
    name, command, timeout = validated(settings).name, settings.command, settings.timeout
    if timeout is None:
        # A rehearsal lasts as long as the action and all those before it.
        timeout = 600.0 if name == "rehearse" else 60.0
    if name is not None and command is not None:
        raise InputError("A run has one guard, and both --guard and --guard-cmd were given. Drop one.")
    if settings.policy is not None and name != "rehearse":
        raise InputError("Only the rehearse guard reads a policy. Add `--guard rehearse`, or drop --guard-policy.")
    if command is not None:
        return HookGuard(command, timeout)
    if name is None:
        if settings.timeout is not None:
            log.warning("--guard-timeout has no effect without a guard.")
        return None
    if name == "rehearse":
        return Rehearse(load_policy(settings.policy), timeout)
    if ":" not in name:
        raise InputError(f"Unknown guard {name!r}. Give rehearse or package.module:name, or a hook with --guard-cmd.")
    return FunctionGuard(name, timeout)
