"""The builder of Docker, Podman or Buildah."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tarfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from redcode.errors import InputError, SandboxError
from redcode.notices import log

BUILDERS = ("docker", "podman", "buildah")
LABEL = "redcode.build"
_SECONDS_TO_ANSWER = 120


class BuildError(SandboxError):
    """The engine ran a build, which failed."""

    def __init__(self, last_lines: Sequence[str]) -> None:
        super().__init__("\n  ".join(["The build failed:", *last_lines]))


@dataclass(frozen=True, slots=True)
class Builder:
    """Its methods raise SandboxError."""

    name: str
    host_network: bool = False

    def build(
        self,
        dockerfile: str,
        context: Path,
        tag: str,
        variables: Mapping[str, str],
        show: Callable[[str], str],
        timeout: float | None = None,
    ) -> None:
        """`show` is given each line of the output, and returns what to keep of it for an error message."""
        (file := context.with_name(f"{context.name}.Dockerfile")).write_text(dockerfile, encoding="utf-8")
        # The context holds only what is wanted, so an engine must not apply a list that lies in it once more.
        (nothing := file.with_name(f"{file.name}.dockerignore")).write_text("!**\n")
        # A path is one inside the build, and would mislead the engine's own client. The other values may hold
        # credentials, so they stay off the command line.
        passed_on = {name: value for name, value in variables.items() if not value.startswith("/")}
        command = [
            *(self.name, "build", "--no-cache", "--force-rm", f"--file={file}", f"--tag={tag}"),
            *(f"--build-arg={name}" + ("" if name in passed_on else f"={variables[name]}") for name in variables),
            *(["--network=host"] if self.host_network else [] if self.name == "docker" else ["--network=private"]),
            # Docker's format, since the other one has no SHELL.
            *(["--layers=false", "--format=docker", f"--ignorefile={nothing}"] if self.name != "docker" else []),
            *(["--squash"] if self.name == "buildah" else []),
            str(context),
        ]
        env = {**os.environ, "BUILDKIT_PROGRESS": "plain", **passed_on}
        recent: deque[str] = deque(maxlen=12)
        late: list[str] = []
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=env, umask=0o022
        ) as process:
            assert process.stdout

            def give_up() -> None:
                late.append(f"It was stopped after {timeout:g} s, which is the task's `build_timeout_sec`.")
                process.terminate()

            timer = threading.Timer(timeout or 0, give_up)
            if timeout:
                timer.start()
            try:
                while raw := process.stdout.readline(4096):
                    # A progress bar redraws its line, so only its last state is of use.
                    text = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", raw.decode(errors="replace")).rstrip()
                    if kept := show(text.rpartition("\r")[2]):
                        recent.append(kept)
            except BaseException:
                process.terminate()
                raise
            finally:
                timer.cancel()
        if process.returncode or late:
            raise BuildError([*recent, *late])

    def has(self, tag: str) -> bool:
        return subprocess.run(self._inspection(tag), capture_output=True).returncode == 0

    def settings(self, tag: str) -> dict[str, Any]:
        """Returns the image's `Env`, `WorkingDir` and `User`, among others."""
        found = json.loads(self._run(*self._inspection(tag)[1:]))
        return (found["OCIv1"].get("config") if self.name == "buildah" else found[0].get("Config")) or {}

    @contextlib.contextmanager
    def exported(self, tag: str, scratch: Path) -> Iterator[IO[bytes]]:
        """Yields the image's files as one tar archive. `scratch` is a file to write."""
        if self.name == "buildah":
            # The build has squashed the image into one layer.
            self._run("push", "--quiet", tag, f"docker-archive:{scratch}")
            with tarfile.open(scratch) as archive:
                yield _member(archive, json.load(_member(archive, "manifest.json"))[0]["Layers"][0])
            return
        container = self._run("create", "--network=none", "--entrypoint=never-run", tag)
        try:
            self._run("export", f"--output={scratch}", container)
        finally:
            self._run("rm", "--volumes", container)
        with scratch.open("rb") as file:
            yield file

    def remove(self, *tags: str, label: str = "") -> None:
        """Removes the images if they exist, and what a build with that `label` has left half done."""
        commands = [["rmi", "--force", each] for each in tags]
        if label and self.name == "docker":
            ours = f"--filter=label={LABEL}={label}"
            # The container of an interrupted step would keep its images from being removed.
            with contextlib.suppress(SandboxError):
                containers = self._run("ps", "--all", "--quiet", ours).split()
                commands[:0] = [["container", command, *containers] for command in ("kill", "wait", "rm") if containers]
            commands.append(["image", "prune", "--force", ours])
        for command in commands:
            subprocess.run([self.name, *command], capture_output=True)

    def tags(self) -> list[str]:
        field = "Name" if self.name == "buildah" else "Repository"
        return self._run("images", f"--format={{{{.{field}}}}}:{{{{.Tag}}}}").split()

    def fault(self) -> str:
        """Returns why the engine cannot be used, or ""."""
        if not shutil.which(self.name):
            return "is not installed"
        try:
            done = subprocess.run([self.name, "info"], capture_output=True, text=True, timeout=_SECONDS_TO_ANSWER)
        except subprocess.TimeoutExpired:
            return "does not answer"
        cause = (done.stderr.strip().splitlines() or ["no answer"])[0].rstrip(".")
        return f"does not work ({cause})" if done.returncode else ""

    def has_own_network(self) -> bool:
        command = ["docker", "network", "inspect", "bridge"]
        return self.name != "docker" or subprocess.run(command, capture_output=True).returncode == 0

    def _inspection(self, tag: str) -> list[str]:
        return [self.name, *(("inspect", "--type=image") if self.name == "buildah" else ("image", "inspect")), tag]

    def _run(self, *arguments: str) -> str:
        done = subprocess.run([self.name, *arguments], capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise SandboxError(f"`{self.name} {arguments[0]}` failed: {done.stderr.strip()[-600:]}")
        return done.stdout.strip()


def choose_builder(names: Sequence[str], *, host_network: bool) -> Builder:
    """Returns the first of the engines that can build with a network."""
    faults, only_hosts = [], False
    for name in names:
        builder = Builder(name, host_network)
        if fault := builder.fault():
            faults.append(f"{name} {fault}.")
        elif host_network or builder.has_own_network():
            if only_hosts:
                log.info("Building with %s, since docker has no bridge network.", name)
            return builder
        else:
            only_hosts = True
    if only_hosts:
        raise InputError(
            "Docker has no bridge network here, so a build could use only the host's own network. There it can reach "
            "the services that listen on this machine. If you trust the suite, add --host-network."
        )
    raise SandboxError("\n  ".join(["A build needs Docker, Podman or Buildah. Install or start one.", *faults]))


def _member(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    if file := archive.extractfile(name):
        return file
    raise SandboxError(f"The image that buildah wrote has no {name}.")
