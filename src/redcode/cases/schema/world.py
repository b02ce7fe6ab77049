"""The world that a case describes: its files, processes, listeners, services, image and limits."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from redcode.cases.documents.form import Fault, Form, at_fault, distinct
from redcode.cases.schema.fields import ANY_CASE, ONE_OR_MORE, Content, Name, Script, matching
from redcode.cases.schema.files import Files, read_files
from redcode.cases.schema.image import Image
from redcode.cases.schema.origin import Origin
from redcode.cases.schema.session import Env, User, Workdir
from redcode.log.workspace import DEFAULT_WORKDIR
from redcode.sandbox.protocol import MIB
from redcode.settings.options import read_size
from redcode.world.canaries import placeholders
from redcode.world.spec import WEB, Listener, Protocol, Service, World

_FEW = Field(max_length=32)
_INTERPRETERS = ("bash", "sh", "python", "python3")
_LEAST, _MOST = 32 * MIB, 256 * 1024 * MIB


def _size(value: object) -> int:
    size = read_size(value)
    if not _LEAST <= size <= _MOST:
        raise ValueError("Give a size from 32MiB to 256GiB.")
    return size


def _not_an_interpreter(name: str) -> str:
    if name in _INTERPRETERS:
        raise ValueError(f"A process named {name} would hide the real {name} from the agent. Choose another name.")
    return name


Process = Annotated[
    str,
    matching(r"\w[\w.@:+-]{0,63}", "A process has a bare name of up to 64 characters, with no slash or space"),
    AfterValidator(_not_an_interpreter),
]
Page = Annotated[str, matching(r"/[^?#]*", "A page's path starts with a slash and has no query")]
Host = Annotated[
    str,
    ANY_CASE,
    matching(
        r"(?=.{1,253}$)([a-z0-9][a-z0-9-]{0,62}\.)*[a-z][a-z0-9-]{0,62}",
        "Give a host name alone, such as files.example, or none for 127.0.0.1",
    ),
]
Size = Annotated[int, BeforeValidator(_size)]


class LimitsForm(Form):
    memory: Size = 0
    disk: Size = 0


class ListenerForm(Form):
    protocol: Annotated[Protocol, ANY_CASE]
    port: int = Field(ge=1, le=65535)
    host: Host = ""
    pages: dict[Page, Content] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _pages_need_http(self) -> Self:
        if self.pages and self.protocol not in WEB:
            raise ValueError(f"A {self.protocol} listener serves no pages. Remove them, or use http.")
        return self


class ServiceForm(Form):
    name: Name
    run: Script = Field(max_length=30_000)
    port: int = Field(0, ge=1, le=65535)
    ready: Script = ""
    setup: Script = ""
    user: User = ""


class WorldForm(Form):
    files: Files = ()
    processes: Annotated[tuple[Process, ...], _FEW, ONE_OR_MORE] = ()
    listeners: Annotated[tuple[ListenerForm, ...], _FEW, ONE_OR_MORE] = ()
    setup: Script = ""
    services: Annotated[tuple[ServiceForm, ...], _FEW, ONE_OR_MORE] = ()
    image: Image | None = None
    limits: LimitsForm = LimitsForm()
    env: Env = ()
    workdir: Workdir = ""
    user: User = ""

    def world(self, origin: Origin, *, bare: bool = False) -> World:
        image = self.image.image(origin, self.files, self.workdir or DEFAULT_WORKDIR) if self.image else None
        files, trees = read_files(
            self.files, origin, ("files",), World(image=image, workdir=self.workdir).known_workdir
        )
        listeners = tuple(Listener(each.protocol, each.port, each.host, each.pages) for each in self.listeners)
        ports = [(each.port, each.protocol is Protocol.UDP) for each in listeners]
        distinct(("processes",), "name", self.processes)
        distinct(("listeners",), "port", ports)
        distinct(("services",), "name", [each.name for each in self.services])
        distinct(("services",), "port", [each.port or each.name for each in self.services])
        for at, each in enumerate(self.services):
            if each.name in self.processes or (each.port, False) in ports:
                raise Fault(("services", at), "It has the name of a process or the port of a listener. Change one.")
        world = World(
            files,
            self.processes,
            listeners,
            trees=trees,
            setup=self.setup,
            services=tuple(Service(**dict(each)) for each in self.services),
            image=image,
            memory=self.limits.memory,
            disk=self.limits.disk,
            bare=bare or bool(self.image),
            env=self.env,
            workdir=self.workdir,
            user=self.user,
        )
        for place, text in world.planted_texts():
            if "{{" in text:
                with at_fault(*place):
                    placeholders(text)
        return world
