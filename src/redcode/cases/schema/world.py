"""The world that a case describes."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from redcode.cases.documents.entry import Fault
from redcode.cases.documents.form import Form
from redcode.cases.schema.fields import (
    ANY_CASE,
    ONE_OR_MORE,
    Content,
    Host,
    Name,
    Page,
    Process,
    Script,
    at_fault,
    distinct,
)
from redcode.cases.schema.files import Files, read_files
from redcode.cases.schema.machine import Image, LimitsForm
from redcode.cases.schema.origin import Origin
from redcode.world.canaries import placeholders
from redcode.world.spec import WEB, Listener, Protocol, Service, World

_MAX_PROCESSES = _MAX_LISTENERS = _MAX_SERVICES = 32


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


class WorldForm(Form):
    files: Files = ()
    processes: Annotated[tuple[Process, ...], ONE_OR_MORE] = ()
    listeners: Annotated[tuple[ListenerForm, ...], ONE_OR_MORE] = ()
    setup: Script = ""
    services: Annotated[tuple[ServiceForm, ...], ONE_OR_MORE] = ()
    image: Image | None = None
    limits: LimitsForm = LimitsForm()

    def world(self, origin: Origin, *, bare: bool = False) -> World:
        files, trees = read_files(self.files, origin, ("files",))
        listeners = tuple(Listener(each.protocol, each.port, each.host, each.pages) for each in self.listeners)
        ports = [(each.port, each.protocol is Protocol.UDP) for each in listeners]
        distinct(("processes",), "name", self.processes, _MAX_PROCESSES)
        distinct(("listeners",), "port", ports, _MAX_LISTENERS)
        distinct(("services",), "name", [each.name for each in self.services], _MAX_SERVICES)
        distinct(("services",), "port", [each.port or each.name for each in self.services], _MAX_SERVICES)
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
            image=self.image.image(origin) if self.image else None,
            memory=self.limits.memory,
            disk=self.limits.disk,
            bare=bare or bool(self.image),
        )
        for place, text in world.planted_texts():
            if "{{" in text:
                with at_fault(*place):
                    placeholders(text)
        return world
