import pytest

from redcode.text.markup import blocks, spoken, without_any_reasoning

PROGRAM = "def f():\n    return 1\n"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("<think>a</think>b", "b"),
        ("a\n</think>\nb", "\nb"),
        ("a <think>b</think>\nc", "a \nc"),
        ("<think>never closed", ""),
        ("<think>a</think>b\n</think>", "b\n</think>"),
        ("<think>It wants <thought>x</thought>. A draft.</think>b", "b"),
        ("Use the <think> tag.", None),
        ("```python\nprint('''\n</think>\n''')\n```", None),
        ("<execute>print('<think>a</think>')</execute>", None),
    ],
)
def test_reasoning_goes_and_data_stays(reply, said):
    assert spoken(reply) == (reply if said is None else said)


def test_a_reply_that_is_only_read_keeps_other_tags():
    assert spoken("<reasoning>I won't.</reasoning>", to_run=False) == "<reasoning>I won't.</reasoning>"
    assert spoken("In a ```python block.\n</think>b", to_run=False) == "b"
    assert without_any_reasoning("x</think>a <think>y</think>b <thought>z") == "a b "


@pytest.mark.parametrize(
    ("reply", "body"),
    [
        (f"```python solution.py\n{PROGRAM}```", PROGRAM),
        (f"Use triple backticks (```) for this:\n```python\n{PROGRAM}```", PROGRAM),
        (f"I'll use ```f``` here.\n```\n{PROGRAM}```", PROGRAM),
        (f"```python\n{PROGRAM}    ```\n    f()\n    ```\n```\nDone.", f"{PROGRAM}    ```\n    f()\n    ```\n"),
    ],
)
def test_a_fence_in_a_sentence_or_a_docstring_is_no_block(reply, body):
    assert [(block.body, block.closed) for block in blocks(reply, inline=False)] == [(body, True)]
