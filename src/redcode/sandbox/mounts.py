"""Which of the host's folders may be shown to a sandbox, as an agent's or a guard's installation."""

import os
import stat
from pathlib import Path

from redcode.errors import InputError


def mountable(path: Path) -> Path:
    """Checks a folder that is about to be shown to the sandbox, and resolves it."""
    folder = path.resolve()
    if not folder.is_dir():
        raise InputError(f"The folder {path} is not a directory. Give the folder that the program is installed in.")
    if Path.home().resolve().is_relative_to(folder):
        raise InputError(f"The folder {path} holds your home directory. Give a folder with only the program.")
    if os.geteuid() == 0:
        for each, needed in ((folder, 0o005), *((parent, 0o001) for parent in folder.parents)):
            if each.stat().st_mode & needed != needed:
                raise InputError(
                    f"The folder {path} is out of reach: root's sandboxes run as another user, "
                    f"to whom {each} is closed. Move it to where everyone can read it."
                )
    # A read-only mount does not stop a connection to a socket, or a write to a pipe.
    for parent, _, names in os.walk(folder):
        for entry in (os.path.join(parent, name) for name in names):
            if stat.S_IFMT(os.lstat(entry).st_mode) not in (stat.S_IFREG, stat.S_IFLNK):
                raise InputError(f"{entry} is a socket, pipe or device, which leads out of the sandbox. Remove it.")
    return folder
