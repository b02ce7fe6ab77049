"""Any text as LaTeX that plain pdflatex compiles, with no package."""

import re
import unicodedata

from redcode.reports.wording import one_line

CHARACTER = r"\redcodechar"
DEFINITION = (
    rf"\def{CHARACTER}#1#2{{{{\def\TextSymbolUnavailable##1{{[U+#2]}}\ifdefined\Umathcode#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}}"
)
"""Sets a character if the engine and the document's encodings can, and else shows its code point."""

_MATHS = {
    "αβγδεζηθικλμ": "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu",
    "νξπρστυφχψω": "nu xi pi rho sigma tau upsilon phi chi psi omega",
    "ΓΔΘΛΞΠΣΥΦΨΩ": "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
    "↑↓→←·×≥≤≠≈±∞†": "uparrow downarrow rightarrow leftarrow cdot times geq leq neq approx pm infty dagger",
}
_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # The first two would be read as options of the \\ that ends the row before.
    **{character: f"{{{character}}}" for character in "[*]`"},
    **{sign: f"$\\{name}$" for signs, names in _MATHS.items() for sign, name in zip(signs, names.split(), strict=True)},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "…": r"\dots{}",
    "\ufffd": "{[U+FFFD]}",
    "−": "$-$",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "‘": r"\textquoteleft{}",
    "’": r"\textquoteright{}",
    "“": r"\textquotedblleft{}",
    "”": r"\textquotedblright{}",
}
_IN_EVERY_FONT = re.compile("[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_CODE_POINT_WIDTH = len("[U+0000]")


def escaped(text: str, *, line: int = 0, portable: bool = False) -> str:
    """A word that is longer than `line` characters may be broken. `portable` text does without `DEFINITION`."""
    words = []
    for word in _plain(text).split(" "):
        step = max(line * len(word) // width(word) // 2, 1) if 0 < line < width(word) else len(word) or 1
        pieces = (word[at : at + step] for at in range(0, len(word), step))
        words.append(r"\allowbreak{}".join("".join(_character(each, portable) for each in piece) for piece in pieces))
    return _LIGATURE.sub(r"\1{}", " ".join(words))


def width(text: str) -> int:
    """At most, in characters."""
    return sum(1 if _is_known(each) else _CODE_POINT_WIDTH for each in _plain(text))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def _is_known(character: str) -> bool:
    return character in _ESCAPES or bool(_IN_EVERY_FONT.match(character))


def _character(character: str, portable: bool) -> str:
    if _is_known(character):
        return _ESCAPES.get(character, character)
    code = f"{ord(character):04X}"
    return f"{{[U+{code}]}}" if portable else f"{CHARACTER}{{{character}}}{{{code}}}"
