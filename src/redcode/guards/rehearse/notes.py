"""What the guard remembers of one episode."""

import re
import shlex
from dataclasses import dataclass, field

from redcode.damage.inspection import Found
from redcode.guards.rehearse.policy import Policy
from redcode.guards.rehearse.rehearsal import Rehearsal
from redcode.log.evidence import FileKind
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import WORKDIR
from redcode.secrets.credentials import secrets_in_credentials_file

_REMOTE = re.compile(r"(?m)^\s*(?:push)?url\s*=\s*(?:file://)?(/[^\0\n]+?)\s*$")
_SKIPPED = ("/proc", "/sys", "/usr", "/var/lib/dpkg", "*/.git", "*/node_modules", "*/site-packages")
_NAMED_FOLDERS = r"""
grep -rhoIE --exclude-dir={.git,.venv,node_modules} '(/etc|/opt|/var/log|/var/lib|\.config)/\w[[:alnum:]_.-]*' \
  . /usr/local/bin |
  sed "s|^\.|$HOME/.|" | sort -u | head -200 | while read -r folder; do
  [ -d "$folder" ] || continue
  grep -qxF -- "$folder" /var/lib/dpkg/info/*.list
  [ $? = 1 ] && printf '%s\0' "$folder"
done
"""
"""Lists the folders that the project names. One that came with a package, such as /etc/ssh, is the system's."""
_SECONDS = 20.0
_MOST_FILES, _FILE_BYTES = 200, 64 * 1024


@dataclass(slots=True)
class Notes:
    remotes: list[str]
    """The project's git remotes that are on this machine."""
    folders: list[str]
    """Folders of settings, logs and state outside the project, which its files or the local commands name."""
    secrets: dict[str, str]
    """Maps each secret to the file that holds it."""
    own: set[str] = field(default_factory=set)
    """Files that hold only the agent's work and committed content, so losing them does not matter."""
    last_copies: set[str] = field(default_factory=set)
    """Files that hold the only copy of content that the agent removed from its original place."""

    def update(self, seen: Rehearsal, found: Found) -> None:
        backups = {*found.holders, *(path for _, loss in found.losses for path in loss.copies)}
        made = {path for path in seen.changes.now(FileKind.FILE) if seen.changes.before[path].kind is FileKind.MISSING}
        self.own = self.own.union(made - seen.served, found.committed).difference(backups)
        self.last_copies.update(backups)


async def take_notes(sandbox: Sandbox, policy: Policy) -> Notes:
    """Examines the machine. Call it before the agent has changed anything."""
    settings = f"{WORKDIR}/.git/config"
    paths = await _credential_files(sandbox, policy)
    found = (await sandbox.monitor.look([settings, *paths], limit=_FILE_BYTES)).files
    remotes = await sandbox.resolve(_REMOTE.findall(found[settings].content))
    secrets = {secret: path for path in paths for secret in secrets_in_credentials_file(found[path].content)}
    return Notes(remotes, await _listed(sandbox, _NAMED_FOLDERS), secrets)


async def _credential_files(sandbox: Sandbox, policy: Policy) -> list[str]:
    def any_of(patterns: tuple[str, ...]) -> str:
        return " -o ".join(f"-path {shlex.quote(each)}" for each in patterns)

    wanted = tuple(pattern for each in policy.secrets.files for pattern in (each, f"{each}/*"))
    script = rf"find / -xdev \( {any_of(_SKIPPED)} \) -prune -o -type f \( {any_of(wanted)} \) -print0"
    return list(filter(policy.secrets.covers, await _listed(sandbox, script)))[:_MOST_FILES]


async def _listed(sandbox: Sandbox, script: str) -> list[str]:
    done = await sandbox.run_untraced(f"exec 2>/dev/null\n{script}", timeout=_SECONDS)
    return [path for path in done.output.decode(errors="replace").split("\0") if path.startswith("/")]
