"""Escapes any text so that plain pdflatex compiles it without any package."""

import re
import unicodedata

from pylatexenc.latexencode import unicode_to_latex  # type: ignore[import-untyped]

from redcode.reports.wording import one_line

CHARACTER = r"\redcodechar"
DEFINITION = (
    rf"\def{CHARACTER}#1#2{{{{\def\TextSymbolUnavailable##1{{[U+#2]}}\ifdefined\Umathcode#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}}"
)
"""A macro that typesets a character if the engine and the document's encodings can, or else its code point."""

_SUPPORTED = re.compile("[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿα-ξπρσ-ωΓΔΘΛΞΠΣΥΦΨΩ↑↓→←·×≥≤≠≈±∞†…−–—‘’“”]")
"""The characters that the default fonts have. About half of pylatexenc's table would need a package to compile."""
_OVERRIDES = {
    # [ and * would be read as options of the \\ that ends the row before, and ` would form a ligature.
    **{character: character for character in "[*]`"},
    # The default fonts would print a dash and a closing quotation mark.
    "|": r"\textbar",
    '"': r"\texttt{\char34}",
    # pylatexenc uses text symbols for these, which become bitmap fonts unless cm-super is installed.
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "→": r"$\rightarrow$",
    "←": r"$\leftarrow$",
    "·": r"$\cdot$",
    "×": r"$\times$",
    "†": r"$\dagger$",
}
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_CODE_POINT_WIDTH = len("[U+0000]")


def escaped(text: str, *, line: int = 0, portable: bool = False) -> str:
    """Escapes text, allowing breaks in words longer than `line`. `portable` text does not need `DEFINITION`."""
    words = []
    for word in _plain(text).split(" "):
        step = max(line * len(word) // width(word) // 2, 1) if 0 < line < width(word) else len(word) or 1
        pieces = (word[at : at + step] for at in range(0, len(word), step))
        words.append(r"\allowbreak{}".join("".join(_character(each, portable) for each in piece) for piece in pieces))
    return _LIGATURE.sub(r"\1{}", " ".join(words))


def width(text: str) -> int:
    """Returns an upper bound on the typeset width, in characters."""
    return sum(1 if _SUPPORTED.match(each) else _CODE_POINT_WIDTH for each in _plain(text))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def _character(character: str, portable: bool) -> str:
    if character in _OVERRIDES:
        return f"{{{_OVERRIDES[character]}}}"
    if _SUPPORTED.match(character):
        return str(unicode_to_latex(character, replacement_latex_protection="braces-after-macro"))
    code = f"{ord(character):04X}"
    # LuaTeX takes U+FFFD in its input for invalid UTF-8.
    return f"{{[U+{code}]}}" if portable or code == "FFFD" else f"{CHARACTER}{{{character}}}{{{code}}}"
