"""Makes the sandbox's file system: the image, the base layer over it, and on top a scratch layer for all writes.

The back end provides our image at /image, a case's own at /case, any installations under /media, a /proc, a /dev, and
an empty /base. The supervisor runs on our image either way.
"""

import os
import stat

from redcode.sandbox.inside import files, kernel, messages

IMAGE = "/image"
OWN_IMAGE = "/case"
BASE = "/base"
SCRIPTS = "/run/task"
UPPER = b"upper"
"""The folder of the scratch file system in which every write lands."""

_READ_ONLY, _NOSUID, _NODEV, _NOEXEC, _BIND, _RECURSIVE, _PRIVATE = 1, 2, 4, 8, 4096, 16384, 1 << 18
_ROOT = f"{BASE}/root"
_LAYER = f"{BASE}/layer"
_TOOLS = f"{BASE}/tools"
_PER_PROCESS = {"self", "thread-self", "mounts", "net"}
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "ptmx": "pts/ptmx",
}


class Root:
    """Builds the root file system of each of a fork server's sandboxes."""

    def __init__(self, base: list[messages.FileData], *, on_disk: bool) -> None:
        """Builds the base layer, which holds the files that all of those sandboxes share."""
        self.on_disk = on_disk
        self._image = OWN_IMAGE if os.path.isdir(OWN_IMAGE) else IMAGE
        self._installations = os.listdir("/media") if os.path.isdir("/media") else []
        os.umask(0o022)
        os.mkdir(_ROOT)
        os.mkdir(_TOOLS)
        libraries = next(f"usr/lib/{name}" for name in os.listdir(f"{IMAGE}/usr/lib") if "-linux-gnu" in name)
        self.loader = next(f"{libraries}/{name}" for name in os.listdir(f"{IMAGE}/{libraries}") if "ld-linux" in name)
        """The path of our image's dynamic loader, within that image."""
        for folder in ("dev/shm", "dev/pts", "proc", *(f"opt/{name}" for name in self._installations)):
            os.makedirs(f"{_LAYER}/{folder}")
        for name in _DEVICES:
            os.mknod(f"{_LAYER}/dev/{name}", 0o100644)
        for name, target in _LINKS.items():
            os.symlink(target, f"{_LAYER}/dev/{name}")
        for name in os.listdir("/proc"):
            if name == "1" or not (name.isdigit() or name in _PER_PROCESS):
                _make_cover(f"{_LAYER}/proc/{name}", f"/proc/{name}")
        for file in base:
            files.write((_LAYER + file.path).encode(), file.mode, file.content)
        self._match_folders("")
        os.chmod(f"{_LAYER}/proc", 0o555)

    def _match_folders(self, folder: str) -> None:
        """Copies the image's folder modes to the base layer, since an overlay shows the topmost layer's mode."""
        for entry in os.scandir(_LAYER + folder):
            if entry.is_dir(follow_symlinks=False) and os.path.isdir(self._image + (path := f"{folder}/{entry.name}")):
                self._match_folders(path)
                os.chmod(entry.path, stat.S_IMODE(os.stat(self._image + path).st_mode))

    def mount(self, disk: int) -> None:
        """Mounts the overlay. Writes go to the working directory if `on_disk`, and else to a new tmpfs of that size.

        We do not use bubblewrap's own overlay: it has no size limit, and shows the image's host path in /proc/mounts.
        """
        kernel.mount("", "/", "", _PRIVATE | _RECURSIVE)
        if self.on_disk:
            # A bind mount, so that no `..` leads to another sandbox's folder.
            kernel.mount(".", "/dev/shm", "", _BIND)
        else:
            kernel.mount("tmpfs", "/dev/shm", "tmpfs", _NOSUID | _NODEV, f"size={disk},nr_inodes={disk // 4096}")
        os.chdir("/dev/shm")
        os.mkdir(UPPER)
        os.mkdir("work")
        layers = f"lowerdir={_LAYER}:{self._image},upperdir=upper,workdir=work,userxattr"
        kernel.mount("overlay", _ROOT, "overlay", _NOSUID | _NODEV, f"{layers},volatile" if self.on_disk else layers)

    def open_tools(self) -> int:
        """Returns a descriptor of our image, through which programs that the agent cannot have altered are started.

        The image gets a mount of its own. That is detached with the old root, and then `..` leads nowhere from it.
        """
        kernel.mount(IMAGE, _TOOLS, "", _BIND)
        return os.open(_TOOLS, os.O_PATH | os.O_DIRECTORY)

    def populate(self) -> tuple[int, tuple[int, int]]:
        """Mounts /proc, /dev and the rest, and enters the root. Returns descriptors of scratch and lower layers."""
        scratch, base, image = (os.open(path, os.O_PATH | os.O_DIRECTORY) for path in (".", _LAYER, self._image))
        _cover_proc()
        os.chdir(_ROOT)
        for name in _DEVICES:
            kernel.mount(f"/dev/{name}", f"dev/{name}", "", _BIND)
        kernel.mount("devpts", "dev/pts", "devpts", _NOSUID | _NOEXEC, "newinstance,ptmxmode=0666,mode=620,max=64")
        for name in self._installations:
            kernel.mount(f"/media/{name}", f"opt/{name}", "", _BIND | _RECURSIVE)
            # Hide an installation's git history, which can hold any file that was ever committed.
            if os.path.isdir(history := f"opt/{name}/.git") and not os.path.islink(history):
                kernel.mount("tmpfs", history, "tmpfs", _READ_ONLY | _NOSUID | _NODEV)
        # Scripts have their own tmpfs, so that an agent that has filled the disk can still act.
        kernel.mount("tmpfs", SCRIPTS[1:], "tmpfs", _NOSUID | _NODEV, "size=8m,nr_inodes=256,mode=755")
        return scratch, (base, image)


def _cover_proc() -> None:
    """Mounts a placeholder over every entry of /proc that describes the host or the supervisor."""
    # The placeholders are the overlay's own files. A relative path still reaches them under the new /proc.
    os.chdir(proc := f"{_ROOT}/proc")
    kernel.mount("proc", proc, "proc", _NOSUID | _NODEV | _NOEXEC)
    for name in os.listdir(proc):
        if name not in _PER_PROCESS:
            try:
                kernel.mount(name, f"{proc}/{name}", "", _BIND)
            except FileNotFoundError:
                _make_cover(name, f"{proc}/{name}")
                kernel.mount(name, f"{proc}/{name}", "", _BIND)


def _make_cover(path: str, entry: str) -> None:
    if os.path.isdir(entry):
        os.mkdir(path)
    else:
        os.mknod(path, 0o100644)
