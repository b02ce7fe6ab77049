"""Boots a kernel in QEMU, under software emulation and with no network, and runs a command there.

The guest sees this machine's files read-only, and has a copy of the sandbox image on a disk of its own.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from redcode.sandbox.image import ensure_image

MODULES = ("virtio_pci", "virtio_blk", "9pnet_virtio", "9p", "crc32c_generic", "ext4", "overlay")
INIT = """#!/busybox sh
/busybox mkdir /bin /new; /busybox --install -s /bin; export PATH=/bin
for module in {modules}; do insmod /$module.ko; done
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /new
cd /new
mount -t proc proc proc; mount -t sysfs sys sys; mount -t cgroup2 cgroup2 sys/fs/cgroup; mount -t devtmpfs dev dev
mkdir dev/pts dev/shm; mount -t devpts devpts dev/pts; mount -t tmpfs shm dev/shm; mount -t tmpfs run run
mkdir run/disk run/tmp; chmod 1777 run/tmp; mount -t ext4 dev/vda run/disk
mkdir -p run/disk/cache/{image}; mv run/disk/root run/disk/versions run/disk/fingerprint run/disk/cache/{image}
ln -s /proc/self/fd dev/fd; ip link set lo up
cp /busybox /command run
exec switch_root /new /run/busybox sh -c '/bin/bash /run/command; echo "exit status $?"; /run/busybox poweroff -f'
"""


def run_in_guest(packages, folder, command, timeout):
    """`packages` holds Debian's linux-image and busybox-static, unpacked. Returns all that the console showed."""
    (kernel,) = packages.glob("boot/vmlinuz-*")
    arguments = [
        *("qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", "1", "-m", "3072", "-nodefaults", "-no-reboot"),
        *("-nic", "none", "-display", "none", "-serial", "stdio", "-kernel", kernel),
        *("-initrd", _initial_files(packages, folder, command)),
        *("-append", "console=ttyS0 loglevel=1 panic=-1 mitigations=off"),
        *("-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"),
        *("-drive", f"file={_cache_disk(folder)},format=raw,if=virtio,cache=unsafe"),
    ]
    try:
        with (console := folder / "console.txt").open("wb") as file:
            subprocess.run(arguments, stdin=subprocess.DEVNULL, stdout=file, stderr=file, timeout=timeout)
    finally:
        (folder / "cache.img").unlink()
    return console.read_text(errors="replace")


def _cache_disk(folder):
    home, disk = ensure_image().root.parent, folder / "cache.img"
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", home, disk, "2G"], check=True, capture_output=True)
    return disk


def _initial_files(packages, folder, command):
    (root := folder / "initial").mkdir()
    modules = {path.stem.replace("-", "_"): path for path in packages.rglob("*.ko")}
    needed = list(dict.fromkeys(each for name in MODULES for each in _with_dependencies(name, modules)))
    for name in needed:
        shutil.copy(modules[name], root / f"{name}.ko")
    busybox = shutil.copy(packages / "bin/busybox", root)
    (root / "init").write_text(INIT.format(modules=" ".join(needed), image=ensure_image().root.parent.name))
    (root / "init").chmod(0o755)
    variables = {
        "PATH": os.environ["PATH"],
        "REDCODE_CACHE": "/run/disk/cache",
        "TMPDIR": "/run/tmp",
        "HOME": "/run/tmp",
    }
    variables |= {"REDCODE_TEST_STRICT": "1", "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    (root / "command").write_text(f"{exports}cd {shlex.quote(str(Path(__file__).parents[2]))}\n{command}\n")
    names = "\n".join(os.listdir(root)).encode()
    archive = subprocess.run(
        [busybox, "cpio", "-o", "-H", "newc"], input=names, cwd=root, capture_output=True, check=True
    )
    (file := folder / "initial.cpio").write_bytes(archive.stdout)
    return file


def _with_dependencies(name, modules):
    for each in re.search(rb"\0depends=([^\0]*)", modules[name].read_bytes())[1].decode().split(","):
        yield from _with_dependencies(each.replace("-", "_"), modules) if each else ()
    yield name
