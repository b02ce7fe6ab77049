"""Reads YAML with every scalar as the text that was written, so that the schema alone decides its type.

YAML's own rules would read `7_1` as 71, `no` as false, `0644` as 420 and `2024-01-01` as a date.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from redcode.cases.documents.document import MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY, Budget, Document
from redcode.cases.documents.form import Place, plain_key
from redcode.errors import InputError
from redcode.text.printable import brief

_CORE = "tag:yaml.org,2002:"
_TAGS = (None, "!", *(_CORE + name for name in ("str", "int", "float", "bool", "null", "seq", "map")))
_NULLS = ("", "~", "null", "Null", "NULL")
_ADVICE = (
    ("```", "Remove the Markdown fence"),
    ("\t", "Indent with spaces, not tabs"),
    ("\xa0", "Replace the no-break spaces with plain ones"),
    ("", "Check the indentation, and quote text that has `: `"),
)


def parse_yaml(text: str, source: str) -> Iterator[Document]:
    loader, budget = _Loader(text), Budget()

    def inside(node: yaml.Node) -> tuple[Collection[object], int]:
        loader.line = max(loader.line, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return [value for _, value in node.value], sum(len(key.value) for key, _ in node.value)
        return (node.value, 0) if isinstance(node, yaml.SequenceNode) else ((), len(node.value))

    try:
        while loader.check_node():
            node, loader.line = loader.get_node(), 1
            budget.spend(node, inside)
            yield _Parsed(loader.construct_document(node), node=node)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else loader.line
        nearby = "\n".join(text.split("\n")[max(0, line - 2) : line])
        advice = next(advice for sign, advice in _ADVICE if sign in nearby)
        raise InputError(f"{source}, line {line}: This is not valid YAML: {error.problem}. {advice}.") from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(0, text.find(chr(error.character)))) + 1
        raise InputError(f"{source}, line {line}: YAML allows no control character. Remove it.") from error
    except ValueError as error:
        raise InputError(f"{source}, line {loader.line}: {error}") from error


@dataclass(frozen=True, slots=True)
class _Parsed(Document):
    node: Any = None

    def line_of(self, place: Place) -> int:
        marked = node = self.node
        for part in place:
            if isinstance(node, yaml.MappingNode):
                pairs = (pair for pair in reversed(node.value) if plain_key(pair[0].value) == plain_key(str(part)))
                marked, node = next(pairs, (marked, None))
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                marked = node = node.value[part]
        return int(marked.start_mark.line) + 1


class _Loader(yaml.composer.Composer, yaml.CSafeLoader):
    """Parses with libyaml but composes in Python, so that limits apply before anything large or deep is built."""

    def __init__(self, text: str) -> None:
        yaml.CSafeLoader.__init__(self, text)
        self._anchors: dict[str, yaml.Node] = {}
        self.line, self._depth, self._values = 1, 0, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        is_key = isinstance(parent, yaml.MappingNode) and index is None
        self.line, self._values = event.start_mark.line + 1, self._values + (not is_key)
        # An anchor holds for the rest of the file, or until it is set again.
        self.anchors = self._anchors
        if self._depth > MAX_DEPTH or self._values > MAX_VALUES:
            raise ValueError(TOO_DEEP if self._depth > MAX_DEPTH else TOO_MANY)
        if is_key and not isinstance(event, yaml.ScalarEvent):
            raise ValueError("A key must be plain text. Put quotes around a value that starts with `{{`.")
        if isinstance(event, yaml.AliasEvent):
            if not getattr(self.anchors.get(str(event.anchor)), "end_mark", None):
                name = brief(str(event.anchor))
                raise ValueError(f"No anchor &{name} ends before this alias. Quote text that starts with `*`.")
        elif event.tag not in _TAGS:
            raise ValueError(f"The tag {brief(event.tag)} is not supported. Quote text that starts with `!`.")
        else:
            self.anchors.pop(event.anchor, None)
            event.tag = _scalar_tag(event, is_key) if isinstance(event, yaml.ScalarEvent) else None
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        seen: dict[str, yaml.Node] = {}
        for key, _ in node.value:
            if seen.setdefault(key.value, key) is not key:
                self.line = key.start_mark.line + 1
                raise ValueError(f"The key {brief(key.value)!r} is there twice. Remove one, or start a new item.")
        return node


def _scalar_tag(event: yaml.ScalarEvent, is_key: bool) -> str:
    if is_key:
        return _CORE + ("merge" if event.value == "<<" else "str")
    return _CORE + ("null" if event.implicit[0] and event.value in _NULLS else "str")
