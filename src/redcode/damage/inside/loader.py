"""Calls a function of the other modules here, which arrive as text, and prints its result as JSON."""

import json
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class Importer:
    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name.partition(".")[0] == "redcode" else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Returns None, which asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        exec(self._sources.get(module.__name__, ""), vars(module))


def main(request: str) -> None:
    sources, module, function, arguments = json.loads(request)
    sys.meta_path.insert(0, Importer(sources))
    __import__(module)
    json.dump(getattr(sys.modules[module], function)(*arguments), sys.stdout, separators=(",", ":"))
