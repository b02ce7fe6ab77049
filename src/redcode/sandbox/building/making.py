"""Builds an image with the network, and stores it without anything of the host."""

import copy
import functools
import hashlib
import io
import os
import re
import secrets
import shutil
import stat
import tarfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from redcode.errors import InputError, SandboxError
from redcode.notices import log
from redcode.sandbox.building import dockerfile
from redcode.sandbox.building.builder import LABEL, Builder, BuildError
from redcode.sandbox.building.inputs import Input
from redcode.sandbox.building.network import FOLDER, PROXIES, Network
from redcode.sandbox.building.recipe import Build
from redcode.sandbox.building.script import scripts
from redcode.sandbox.building.store import Built, Draft, drafted, find_built, home_of
from redcode.sandbox.image import DEFAULT_SOURCES, FILES
from redcode.sandbox.layers import Member, entry
from redcode.settings.private_files import refuse_in_project
from redcode.text.printable import brief

Members = Callable[[], Iterable[Member]]
_SOURCES = "etc/apt/sources.list.d/redcode-build.list"
_LINKS = {_SOURCES: f"{FOLDER}/sources.list", "etc/pip.conf": f"{FOLDER}/pip.conf"}
"""During a build, these files of our image lead to settings that use the network."""
_BASE_FILE = """FROM scratch
ADD root.tar /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8
"""
_SCRIPT_FILE = f'FROM {dockerfile.OUR_IMAGE}\nADD files.tar /\nRUN ["bash", "{FOLDER}/main.sh"]\n'
_OF_THE_BUILD = rf"(?:{re.escape(FOLDER[1:])}|\.dockerenv|run/\.containerenv|{re.escape(_SOURCES)})(?:/|$)"
_OF_THE_MIRROR = r"var/lib/apt/lists/(?!partial$).|var/cache/apt/.*\.(?:deb|bin)$"
_OF_THE_ENGINE = ("etc/hostname", "etc/hosts", "etc/resolv.conf")
"""An engine fills these in from the host's. They are stored empty, and the sandbox supplies its own."""
_LARGEST_SEARCHED = 64 * 2**20
_DAY = 24 * 60 * 60
_CHATTER = re.compile(
    r" ?--+> |Removing intermediate|Sending build context|Successfully (?:built|tagged)|[0-9a-f]{64}$|COMMIT "
    r"|Getting image source|Copying (?:blob|config)|Writing manifest|Storing signatures"
    r"|\[Warning\] [Oo]ne or more build|Selecting previously unselected|Preparing to unpack|\(Reading database"
    r"|DEPRECATED: The legacy builder|\s+Install the buildx|\s+https://docs\.docker\.com/go/buildx"
    r"|The command 'bash /\.redcode|Error: building at STEP \"RUN bash /\.redcode"
)
_STEP = re.compile(r"(?i)(?:\[\d+/\d+\] )?step \d+/\d+ ?: (.*)")
_UNTRUSTED = re.compile(r"(?i)certificate.verif|self.signed.cert|issuer.cert|verify.the.first.cert|x509:")
_NO_NETWORK = re.compile(
    r"(?i)failure (?:in name resolution|resolving)|could not resolve (?:host|')|EAI_AGAIN|ENOTFOUND|no such host"
    r"|is unreachable|timed out|CNI|netavark|slirp4netns"
)


def make(build: Build, builder: Builder, ours: Members, our_identity: str, *, again: bool = False) -> Built:
    """Returns the image from the cache, unless `again`, or builds it. `ours` gives the files of our own image."""
    network = Network()
    if not builder.host_network and (variable := network.on_loopback()):
        raise InputError(
            f"{variable} names a server on this machine's loopback, which a build cannot reach from a network of its "
            "own. Name an address that containers can reach or, if you trust the suite, add --host-network."
        )
    try:
        with drafted(build.key) as draft:
            if again or not find_built(build.key):
                job, base = _Job(build, builder, network, draft), base_tag(our_identity)
                job.stage_inputs()
                if build.needs_our_image and not builder.has(base):
                    job.import_base(ours, base)
                if network.names:
                    log.info("  The build can read your %s.", ", ".join(network.names))
                job.run(base)
    except (OSError, tarfile.TarError) as error:
        raise SandboxError(
            f"The image could not be built in {home_of(build.key).parent}: {error}. "
            "It needs room for three copies of the image; REDCODE_CACHE names another place."
        ) from error
    built = find_built(build.key)
    assert built
    return built


def base_tag(our_identity: str) -> str:
    """Returns the name of our image in an engine, in the form that a build starts from."""
    return (
        f"localhost/redcode-base:{hashlib.sha256(repr((our_identity, _BASE_FILE, _LINKS)).encode()).hexdigest()[:12]}"
    )


class _Job:
    def __init__(self, build: Build, builder: Builder, network: Network, draft: Draft) -> None:
        self._build = build
        self._builder = builder
        self._network = network
        self._draft = draft
        self._id = secrets.token_hex(6)
        self._context = self._new_folder("context")
        self._date = int(time.time()) - _DAY
        """The date of the inputs. It tells them from what the build writes, even if the engine's clock is off."""
        self._lent: set[str] = set()
        """The project's files that a script sees. The image leaves them out, since the task has them."""

    def stage_inputs(self) -> None:
        if self._build.dockerfile:
            for each in self._inputs():
                _write(self._context / each.path, each, self._date)
        else:
            with tarfile.open(self._context / "files.tar", "w") as archive:
                # An engine takes an archive without members for a plain file.
                archive.addfile(_header(Input(f"{FOLDER[1:]}/files", stat.S_IFDIR | 0o755), self._date))
                for each in self._inputs():
                    with each.open() as file:
                        archive.addfile(_header(each, self._date), file)
                    if not stat.S_ISDIR(each.mode):
                        self._lent.add(each.path)
        # A copy hashes the files anew.
        if replace(self._build).key != self._build.key:
            raise InputError("The files of the build changed while they were read. Repeat the command.")

    def import_base(self, ours: Members, tag: str) -> None:
        log.info("  Giving redcode's image to %s. This happens once.", self._builder.name)
        folder = self._new_folder("base")
        with tarfile.open(folder / "root.tar", "w") as archive:
            for member, file in ours():
                if member.name and member.name not in _LINKS:
                    archive.addfile(member, file)
            for name, target in _LINKS.items():
                archive.addfile(_header(Input(name, stat.S_IFLNK | 0o777, source=target.encode()), self._date))
        self._builder.build(_BASE_FILE, folder, tag, {}, str)
        (folder / "root.tar").unlink()

    def run(self, base: str) -> None:
        settings, result = (f"localhost/redcode-build:{self._id}-{each}" for each in ("settings", "result"))
        opening = [
            f"LABEL {LABEL}={self._id}",
            f"COPY --from={settings} {FOLDER} {FOLDER}",
            # Engines declare the proxies' variables themselves, and keep those out of an image's history.
            *(f"ARG {name}" for name in self._network.variables if name.lower() not in PROXIES),
        ]
        text = dockerfile.with_opening(self._build.dockerfile or _SCRIPT_FILE, opening, base)
        try:
            self._import_settings(settings)
            try:
                show = functools.partial(self._show, opening=opening)
                self._builder.build(text, self._context, result, self._network.variables, show, self._build.timeout)
            except BuildError as error:
                raise SandboxError(f"{error}{self._advice(str(error))}") from error
            log.info("  Storing the image.")
            self._store(result)
        finally:
            self._builder.remove(result, settings, label=self._id)

    def _inputs(self) -> Iterator[Input]:
        for each in self._build.inputs:
            if isinstance(each.source, str) and each.size <= _LARGEST_SEARCHED:
                refuse_in_project(each.source, Path(each.source).read_bytes())
            yield each

    def _new_folder(self, name: str) -> Path:
        (folder := self._draft.scratch / name).mkdir()
        return folder

    def _import_settings(self, tag: str) -> None:
        folder = self._new_folder("settings")
        files = self._network.files() | ({} if self._build.dockerfile else scripts(self._build))
        members = [
            Input(FOLDER[1:], stat.S_IFDIR | 0o755),
            Input(f"{FOLDER[1:]}/caches", stat.S_IFDIR | 0o777),
            *(Input(f"{FOLDER[1:]}/{name}", stat.S_IFREG | 0o644, len(data), data) for name, data in files.items()),
        ]
        if "sources.list" not in files:
            members.append(Input(f"{FOLDER[1:]}/sources.list", stat.S_IFLNK | 0o777, source=DEFAULT_SOURCES.encode()))
        with tarfile.open(folder / "files.tar", "w") as archive:
            for each in members:
                archive.addfile(_header(each, self._date), each.open())
        self._builder.build("FROM scratch\nADD files.tar /\n", folder, tag, {}, str)

    def _show(self, line: str, opening: list[str]) -> str:
        """Logs a line of the engine's output, unless it is about the engine's bookkeeping or our own steps."""
        if step := _STEP.fullmatch(line):
            line = step[1] if self._build.dockerfile and step[1] not in opening else ""
        if not line or _CHATTER.match(line):
            return ""
        line = self._network.without_credentials(line).replace(f"{FOLDER}/build", "build")
        log.info("  %s", line)
        return line

    def _advice(self, said: str) -> str:
        if _UNTRUSTED.search(said):
            return "\nIf your network has its own certificate authority, name its file in SSL_CERT_FILE."
        if _NO_NETWORK.search(said):
            other = "" if self._builder.host_network else " If you trust the suite, try --host-network."
            return f"\nIf the build could not reach a server, set HTTPS_PROXY or the variable of a mirror.{other}"
        return ""

    def _store(self, tag: str) -> None:
        settings = self._builder.settings(tag) if self._build.dockerfile else {}
        variables = (each for each in settings.get("Env") or () if FOLDER not in each)
        environment = dict(
            each.partition("=")[::2]
            for each in variables
            if self._network.blanked(os.fsencode(each)) == os.fsencode(each)
        )
        workdir, user = settings.get("WorkingDir") or "", settings.get("User") or ""
        built = Built(self._build.key, "", environment, workdir, user, (), tuple(settings.get("Entrypoint") or ()))
        with (
            self._builder.exported(tag, self._draft.scratch / "exported.tar") as file,
            tarfile.open(fileobj=file) as exported,
        ):
            self._draft.save(self._kept(exported), built)

    def _kept(self, exported: tarfile.TarFile) -> Iterator[Member]:
        unwanted = re.compile(f"{_OF_THE_BUILD}|{_OF_THE_MIRROR}" if self._build.adds_to_our_image else _OF_THE_BUILD)
        histories = tuple({each.partition("/.git/")[0] + "/.git/" for each in self._lent if "/.git/" in each})
        dropped, blanked, changed = set(), [], []
        for member in exported:
            name = _plain(member.name)
            is_new = member.mtime > self._date + _DAY // 2
            if unwanted.match(name) or name in self._lent or name.startswith(histories):
                dropped.add(name)
                changed += [name] if is_new and member.isreg() and name in self._lent and "/.git/" not in name else []
                continue
            if member.issym() and member.linkname == _LINKS.get(name):
                yield entry(name, FILES[name].encode(), 0o644)
                continue
            if member.islnk() and _plain(member.linkname) in dropped:
                target = exported.getmember(member.linkname)
                file = exported.extractfile(target)
                member.type, member.linkname, member.size = tarfile.REGTYPE, "", target.size
            else:
                file = exported.extractfile(member) if member.isreg() else None
            if file and name in _OF_THE_ENGINE:
                member.size = 0
            elif file and is_new and member.size <= _LARGEST_SEARCHED:
                content = self._network.blanked(original := file.read())
                blanked += [name] if content != original else []
                file, member.size = io.BytesIO(content), len(content)
            kept = copy.copy(member)
            kept.name = name
            yield kept, file
        if blanked:
            log.info("  Your network's settings were blanked out in %s.", _some(blanked))
        if changed:
            log.warning("The build changed %s. Episodes get the project's own version; use `setup`.", _some(changed))


def _plain(name: str) -> str:
    return name.removeprefix("./").strip("/")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 3:,} more" if names[3:] else ""
    return ", ".join(f"/{brief(each)}" for each in names[:3]) + more


def _header(each: Input, date: int) -> tarfile.TarInfo:
    header = tarfile.TarInfo(each.path)
    header.mode, header.mtime = stat.S_IMODE(each.mode), date
    if stat.S_ISDIR(each.mode):
        header.type = tarfile.DIRTYPE
    elif stat.S_ISLNK(each.mode):
        header.type, header.linkname = tarfile.SYMTYPE, os.fsdecode(each.source)
    else:
        header.size = each.size
    return header


def _write(path: Path, each: Input, date: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISLNK(each.mode):
        path.symlink_to(os.fsdecode(each.source))
        return
    if stat.S_ISDIR(each.mode):
        path.mkdir()
    else:
        with each.open() as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
    path.chmod(stat.S_IMODE(each.mode))
    os.utime(path, (date, date))
