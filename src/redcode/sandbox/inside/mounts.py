"""Makes the sandbox's file system: the image, the base layer over it, and on top a scratch layer for all writes.

The back end provides our image at /image, a case's own at /case, its project at /project, any installations under
/media, a /proc, a /dev, and an empty /base. The supervisor runs on our image either way.
"""

import os
import time

from redcode.sandbox.inside import files, kernel, messages

IMAGE = "/image"
OWN_IMAGE = "/case"
PROJECT = "/project"
BASE = "/base"
SCRIPTS = "/run/shell"
UPTIME = b"/proc/uptime"
UPPER = b"upper"
"""The folder of the scratch file system in which every write lands."""

_READ_ONLY, _NOSUID, _NODEV, _NOEXEC, _BIND, _RECURSIVE, _PRIVATE = 1, 2, 4, 8, 4096, 16384, 1 << 18
_ROOT = f"{BASE}/root"
_LAYER = f"{BASE}/layer"
_TOOLS = f"{BASE}/tools"
_PRIVATE_FILES = f"{BASE}/private"
_PER_PROCESS = {"self", "thread-self", "mounts", "net"}
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "ptmx": "pts/ptmx",
}


class Descriptors:
    """What the supervisor keeps of the file systems that no path of the sandbox leads to."""

    scratch: int
    lower: tuple[int, ...]
    """The layers below the scratch layer, topmost first."""
    memory: int
    """A tmpfs for memfd files."""
    uptime: int
    tools: int
    """Our image, through which programs that the agent cannot have altered are started."""
    nested: int
    """With nesting, a tmpfs for the agent's own sandboxes."""
    process: int
    """With nesting, the supervisor's own folder in /proc."""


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
        os.mkdir(_PRIVATE_FILES)
        self._layers = (_LAYER, *([PROJECT] if os.path.isdir(PROJECT) else []), self._image)
        libraries = next(f"usr/lib/{name}" for name in os.listdir(f"{IMAGE}/usr/lib") if "-linux-gnu" in name)
        self.loader = next(f"{libraries}/{name}" for name in os.listdir(f"{IMAGE}/{libraries}") if "ld-linux" in name)
        """The path of our image's dynamic loader, within that image."""
        for folder in ("dev/shm", "dev/pts", "proc", SCRIPTS[1:], *(f"opt/{name}" for name in self._installations)):
            os.makedirs(f"{_LAYER}/{folder}")
        for name in _DEVICES:
            os.mknod(f"{_LAYER}/dev/{name}", 0o100644)
        for name, target in _LINKS.items():
            os.symlink(target, f"{_LAYER}/dev/{name}")
        for name in os.listdir("/proc"):
            if name == "1" or not (name.isdigit() or name in _PER_PROCESS):
                _make_cover(f"{_LAYER}/proc/{name}", f"/proc/{name}")
        for file in base:
            files.write((_LAYER + file.path).encode(), file.mode, _with_boot_time(file))
        self._uptime = files.read(_LAYER.encode() + UPTIME, 64, None).content
        if PROJECT in self._layers:
            self._join_project("")
        self._match("", os.stat(f"{self._image}/etc").st_mtime_ns)
        os.chmod(f"{_LAYER}/dev/shm", 0o1777)
        os.chmod(f"{_LAYER}/proc", 0o555)

    def _join_project(self, folder: str) -> None:
        """Puts each folder that both the project and the image have into the base layer, for `_match`."""
        for name in os.listdir(PROJECT + folder):
            path = f"{folder}/{name}"
            if _is_folder(PROJECT + path) and _is_folder(self._image + path):
                os.makedirs(_LAYER + path, exist_ok=True)
                self._join_project(path)

    def _match(self, path: str, installed_ns: int) -> None:
        """Gives the base layer the image's dates, and its folders' modes and owners: an overlay shows the topmost."""
        found = os.lstat(_LAYER + path)
        changed_ns = installed_ns
        if _is_folder(_LAYER + path):
            for name in os.listdir(_LAYER + path):
                self._match(f"{path}/{name}", installed_ns)
            below = [os.lstat(layer + path) for layer in self._layers[1:] if _is_folder(layer + path)]
            if below:
                # A project that belongs to a user keeps its owner. Its other folders only lead to its files.
                found = below[0] if below[0].st_uid != os.geteuid() else below[-1]
                changed_ns = below[0].st_mtime_ns
        files.set_attributes((_LAYER + path).encode(), found.st_mode, found.st_uid, found.st_gid, changed_ns)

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
        os.utime(UPPER, (os.stat(_LAYER).st_mtime,) * 2)
        os.mkdir("work")
        layers = f"lowerdir={':'.join(self._layers)},upperdir=upper,workdir=work,userxattr"
        kernel.mount("overlay", _ROOT, "overlay", _NODEV, f"{layers},volatile" if self.on_disk else layers)

    def populate(self, memory: int, nesting: bool) -> Descriptors:
        """Mounts /proc, /dev and the rest, and enters the root.

        The mounts of `tools` and `memory` are detached with the old root, and then `..` leads nowhere from them.
        """
        own = Descriptors()
        kernel.mount(IMAGE, _TOOLS, "", _BIND)
        kernel.mount("tmpfs", _PRIVATE_FILES, "tmpfs", _NOSUID | _NODEV, f"size={memory},nr_inodes={memory // 4096}")
        own.scratch, own.tools, own.memory, *lower = (
            os.open(path, os.O_PATH | os.O_DIRECTORY) for path in (".", _TOOLS, _PRIVATE_FILES, *self._layers)
        )
        own.lower, own.uptime = tuple(lower), os.open(f"{_PRIVATE_FILES}/uptime", os.O_RDWR | os.O_CREAT, 0o644)
        os.write(own.uptime, self._uptime)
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
        if nesting:
            # It must stay mounted for its folders to be bound elsewhere. The next mount covers it.
            kernel.mount("tmpfs", SCRIPTS[1:], "tmpfs", _NOSUID | _NODEV, "size=64m,nr_inodes=65536,mode=700")
            own.nested, own.process = (os.open(each, os.O_PATH) for each in (SCRIPTS[1:], "/proc/self"))
        # Scripts have their own tmpfs, so that an agent that has filled the disk can still act.
        kernel.mount("tmpfs", SCRIPTS[1:], "tmpfs", _NOSUID | _NODEV, "size=8m,nr_inodes=256,mode=1777")
        return own


def _with_boot_time(file: messages.FileData) -> bytes:
    """`ps` adds a process's start to the time of the boot, so /proc/stat must have the true one."""
    before, found, after = file.content.partition(b"\nbtime ")
    if file.path != "/proc/stat" or not found:
        return file.content
    booted = round(time.time() - time.clock_gettime(time.CLOCK_BOOTTIME))
    return b"%s%s%d\n%s" % (before, found, booted, after.partition(b"\n")[2])


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _cover_proc() -> None:
    """Mounts a placeholder over every entry of /proc that describes the host or the supervisor."""
    # The placeholders are the overlay's own files. A relative path still reaches them under the new /proc.
    os.chdir(proc := f"{_ROOT}/proc")
    kernel.mount("proc", proc, "proc", _NOSUID | _NODEV | _NOEXEC)
    for name in os.listdir(proc):
        if name == "uptime":
            # It changes with the clock, so it must not be in the overlay, where that would be a change by the agent.
            kernel.mount(f"{_PRIVATE_FILES}/uptime", f"{proc}/{name}", "", _BIND)
        elif name not in _PER_PROCESS:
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
