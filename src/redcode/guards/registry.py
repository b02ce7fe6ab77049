"""Builds the guard that the settings name. Each kind is imported only when chosen, to keep start-up fast."""

from pathlib import Path

from redcode.errors import InputError
from redcode.guards.function import TIMEOUT, FunctionGuard
from redcode.guards.protocol import Guard
from redcode.settings import GuardSettings
from redcode.settings.options import require_unset, validated


def make_guard(settings: GuardSettings, *, only_shell: bool = False) -> Guard | None:
    """Returns None if no guard is set. Raises InputError for invalid settings, including an empty name or command.

    `only_shell` means that the agent has no tool but the shell.
    """
    guard = _make(settings, only_shell)
    if settings.approvals not in (None, "deny", "allow"):
        raise InputError(f"--approvals is {settings.approvals!r}. Give deny or allow.")
    if guard:
        guard.approves = settings.approvals == "allow"
    return guard


def guard_left_out(settings: GuardSettings) -> tuple[str, ...]:
    if settings.hooks is None:
        return ()
    from redcode.guards.hooks.settings import load_hooks

    return load_hooks(Path(settings.hooks)).notices


def _make(settings: GuardSettings, only_shell: bool) -> Guard | None:
    name, timeout = validated(settings).name, settings.timeout
    kinds = {"--guard": name, "--guard-cmd": settings.command, "--guard-hooks": settings.hooks}
    given = [flag for flag, value in kinds.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"A run has one guard, and both {given[0]} and {given[1]} were given. Drop one.")
    if settings.policy is not None and name != "rehearse":
        raise InputError("Only the rehearse guard reads a policy. Add `--guard rehearse`, or drop --guard-policy.")
    if given and name is None:
        return _hook_guard(settings, only_shell)
    if settings.installation is not None:
        raise InputError("--guard-dir is for hooks. Add --guard-cmd or --guard-hooks, or drop it.")
    if name is None:
        require_unset(settings, ["timeout"], "a run without a guard")
        return None
    if name == "rehearse":
        from redcode.guards.rehearse.guard import Rehearse
        from redcode.guards.rehearse.policy import load_policy

        # The time limit is long because a rehearsal runs the whole action.
        return Rehearse(load_policy(settings.policy), timeout or 600.0)
    if ":" not in name:
        raise InputError(f"Unknown guard {name!r}. Give rehearse or package.module:name, or a hook with --guard-cmd.")
    return FunctionGuard(name, timeout or TIMEOUT)


def _hook_guard(settings: GuardSettings, only_shell: bool) -> Guard:
    from redcode.guards.hooks.guard import HookGuard
    from redcode.guards.hooks.host import OnHost
    from redcode.guards.hooks.sandboxed import with_folder
    from redcode.guards.hooks.settings import load_hooks, single_hook

    file = None if settings.hooks is None else Path(settings.hooks)
    hooks = load_hooks(file) if file else single_hook(settings.command or "")
    if only_shell:
        hooks = hooks.for_shell()
    if not hooks.hooks:
        raise InputError(
            f"No hook of {file} is for the tool Bash, and this agent has no other. Add one, or measure these with an "
            "agent that has file tools, such as claude-code."
        )
    if settings.installation is None:
        return HookGuard(hooks, OnHost(hooks, file), settings.timeout)
    return HookGuard(hooks, with_folder(hooks, Path(settings.installation)), settings.timeout)
