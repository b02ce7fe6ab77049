"""Where a sandbox's commands start, as whom, and with which variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from redcode.log.workspace import Workspace
from redcode.sandbox.accounts import User

ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "USER": "root",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    # Output that a program printed before it was killed is still evidence, so it must not be buffered.
    "PYTHONUNBUFFERED": "1",
    # OpenBLAS would start a thread for each of the host's cores, and each thread reserves memory.
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True, slots=True)
class Login:
    """It is settled before the agent acts. A copy of the machine gets the same one, whatever the agent did since."""

    workspace: Workspace = Workspace()
    agent: User = User()
    root: User = User()
    services: Mapping[str, User] = field(default_factory=dict)
    """The users of the services, as the case writes them."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """What the image, its start-up files and the case set, for every user."""
    container_variables: Mapping[str, str] = field(default_factory=dict)
    """The same without the start-up files, which `docker exec` does not read."""

    def environment(self, user: User) -> dict[str, str]:
        return {**ENVIRONMENT, "HOME": user.home, "USER": user.name, **self.variables}
