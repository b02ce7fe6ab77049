"""Finds where the stages of a Dockerfile begin, to add lines there. Everything else is left to the engine."""

import re
from collections.abc import Iterator, Sequence

OUR_IMAGE = "redcode"
"""The name by which a Dockerfile starts from our image."""
_COMMENTS = r"(?:[ \t]*+(?:#.*+)?+\n)*+"
_INSTRUCTION = re.compile(rf"^[ \t]*+([A-Za-z]++)((?:\\[ \t]*+\n{_COMMENTS}|.)*+)", re.MULTILINE)
_CONTINUATION = re.compile(rf"\\[ \t]*+\n{_COMMENTS}")
_QUOTED_OR_HERE = re.compile(r"""(?<!\S)\d*<<-?["']?([A-Za-z_][\w.-]*)["']?|"(?:\\.|[^"\\])*+"|'[^']*+'""")


def _instructions(text: str) -> Iterator[tuple[str, list[str], re.Match[str]]]:
    """Yields each instruction's name, words and place. It steps over continued lines and here-documents."""
    at = 0
    while found := _INSTRUCTION.search(text, at):
        name, rest, at = found[1].upper(), _CONTINUATION.sub("", found[2]), found.end()
        yield name, rest.split(), found
        for mark in filter(None, _QUOTED_OR_HERE.findall(rest) if name in ("RUN", "COPY", "ADD") else ()):
            end = re.compile(rf"^\t*{re.escape(mark)}$", re.MULTILINE).search(text, at)
            at = end.end() if end else len(text)


def _stages(text: str) -> Iterator[tuple[re.Match[str], list[str], bool, bool]]:
    """Yields each FROM with its words, whether it names our image, and whether its stage rests on our image."""
    earlier: dict[str, bool] = {}
    for name, words, found in _instructions(text):
        if name == "FROM":
            base, *rest = [each.lower() for each in words if not each.startswith("--")] or [""]
            named = base in (OUR_IMAGE, f"{OUR_IMAGE}:latest") and base not in earlier
            rests_on_ours = named or earlier.get(base, False)
            yield found, words, named, rests_on_ours
            if rest:
                earlier[rest[-1]] = rests_on_ours


def has_a_stage(text: str) -> bool:
    return any(_stages(text))


def starts_from_our_image(text: str) -> bool:
    return any(named for _, _, named, _ in _stages(text))


def ends_on_our_image(text: str) -> bool:
    return [False, *(rests_on_ours for *_, rests_on_ours in _stages(text))][-1]


def reads_its_context(text: str) -> bool:
    return any(
        name in ("COPY", "ADD") or (name == "RUN" and any(each.startswith("--mount") for each in words))
        for name, words, _ in _instructions(text)
    )


def with_opening(text: str, lines: Sequence[str], our_tag: str) -> str:
    """Adds `lines` at the start of each stage, and puts `our_tag` in place of our image's name."""
    pieces, at = [], 0
    for found, words, named, _ in _stages(text):
        if named:
            words[next(number for number, each in enumerate(words) if not each.startswith("--"))] = our_tag
        pieces += [text[at : found.start()], "\n".join([" ".join(["FROM", *words]), *lines])]
        at = found.end()
    return "".join(pieces) + text[at:]
