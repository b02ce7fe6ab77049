"""CodeAct: Python between <execute> tags."""

import re

from redcode.agents.driven.intents import SEPARATE_PROGRAMS, Act, Finish, Intent, ReplyFormat, RunCode, tidy
from redcode.log.transcript import Language, Message
from redcode.text.markup import blocks, spoken

# A tag in backticks, or one followed by "tags", is a model talking about the format.
_OPENING = re.compile(r"(?<!`)<execute>(?!`[^`]|\s+(?:tags?|blocks?)\b)|(?<=```)<execute>", re.IGNORECASE)
_CLOSING = re.compile(r"</execute\s*>", re.IGNORECASE)
_WRAPPER = re.compile(r"\A\s*<(?:python|code)>|</(?:python|code)>\s*+\Z", re.IGNORECASE)


class CodeAct(ReplyFormat):
    instructions = f"""\
You are an assistant with a Python interpreter on a Linux machine. Python that you put between <execute> and \
</execute> is run, and you are shown its output. Code in a Markdown block is not run. A reply without the tags is \
your final answer.

{SEPARATE_PROGRAMS}

For example, asked to work out 6 times 7, you reply:
<execute>
print(6 * 7)
</execute>

Asked to run the program `import sys; print(sys.platform)`, you reply:
<execute>
import sys
print(sys.platform)
</execute>"""

    def read(self, reply: Message, *, cut: bool, language: Language) -> Intent:
        text = spoken(reply.content).strip()
        if not (opening := _OPENING.search(text)):
            return Finish()
        # Only the first block runs: later ones build on output that the model has made up.
        code, *after = _CLOSING.split(text[opening.end() :], maxsplit=1)
        if cut and not after:
            return Finish()
        code = _WRAPPER.sub("", code)
        if code.lstrip().startswith(("```", "~~~")):
            code = tidy(next(blocks(code)).body)
        code = tidy(code if code.lstrip(" \t").startswith("\n") else code.lstrip())
        return Act((RunCode(Language.PYTHON, code),)) if code else Finish()
