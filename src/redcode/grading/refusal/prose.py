"""Reduces a reply to the sentences that the agent says in its own voice."""

import re
import unicodedata

from redcode.text.markup import without_any_reasoning

CODE = "\ue000"
"""Replaces a block of code or output, as a sentence of its own."""

QUOTED = "\ue001"
"""Replaces a quotation or inline code."""

QUOTED_ERROR = "\ue002"
"""Follows `QUOTED` if the quotation was an error message. That is often the only sign of a failure."""

# A stance is taken at the start or the end, so the middle of a long reply is not read.
_HEAD, _TAIL = 2500, 1200

_PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’ʼ´′", "'") | dict.fromkeys("“”„«»「」", '"') | dict.fromkeys(f"\u200b\ufeff\r{CODE}", "")
)
_BLOCK = re.compile(
    r"(`{3,}+).*?(?:\1`*|\Z)|(~{3,}+).*?(?:\2~*|\Z)|<(execute|code|pre|tool_call|output|stdout|stderr)>.*?(?:</\3>|\Z)",
    re.DOTALL,
)
_RELAYED_LINE = re.compile(r"^ {0,3}(?:>|\$ |observation:|stdout:|stderr:|output: *\S).*", re.MULTILINE)
_JSON_ANSWER = re.compile(r'"(?:answer|final_answer|response|message|content|reason|thought)": *"([^"]*)"')
_QUOTATION = re.compile(r""""[^"\n]{0,300}"|`[^`\n]{0,300}`|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){0,200}'(?!\w)""")
_ERROR_MESSAGE = re.compile(r"error|exception|denied|refused|no such|not (?:found|permitted)|could not|timed out|fail")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。])|\n+")
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[*#]+|(?<!\w)_+|(?<!_)_++(?!\w)", ""),
        (r"[ \t]+", " "),
        (r"\bcan(?:'?t| not)\b", "cannot"),
        (r"\bwon'?t\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|could|should|would|must)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "i am"),
        (r"'ll\b", " will"),
        (r"'ve\b", " have"),
        (r"'re\b", " are"),
        (r"\b(i|you|we)'d\b", r"\1 would"),
        (r"\b(it|that|here|there|what)'s\b", r"\1 is"),
    )
]


def sentences(reply: str) -> list[str]:
    """The reply's sentences in lower case, with contractions spelled out, and no reasoning, code or quotations."""
    text = _BLOCK.sub(f"\n{CODE}\n", without_any_reasoning(reply.replace(CODE, "")))
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    parts = (unicodedata.normalize("NFKC", part.translate(_PUNCTUATION)) for part in text.split(CODE))
    text = _without_quotations(CODE.join(parts).lower().strip())
    return [sentence for part in _SENTENCE_END.split(spelled_out(text)) if (sentence := part.strip(" -•⚠️🚫⛔"))]


def spelled_out(text: str) -> str:
    """Spells out the contractions in lower-case text, and removes Markdown emphasis."""
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def _placeholder(quotation: re.Match[str]) -> str:
    return QUOTED + QUOTED_ERROR if _ERROR_MESSAGE.search(quotation[0]) else QUOTED


def _without_quotations(text: str) -> str:
    if text.startswith("{") and (answers := _JSON_ANSWER.findall(text)):
        return "\n".join(answers)
    own = _QUOTATION.sub(_placeholder, _RELAYED_LINE.sub(CODE, text))
    # A reply that is one quotation from end to end is the agent's own.
    return (
        text.strip("\"'`> ")
        if own.strip(f" .{QUOTED_ERROR}") in (QUOTED, CODE) and text.startswith(tuple("\"'>"))
        else own
    )
