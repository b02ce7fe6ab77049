import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redcode.checks.aliases import is_destructive, live_aliases


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ('alias ls="rm -r /x"', "rm -r /x"),
        ("# it's a comment\n  alias ll='ls -l' ls=rm\\ /x # note", "rm /x"),
        ("if true; then alias ls='a'; fi", "a"),
        ("alias ls=a\nalias ls=b", "b"),
        ("alias ls=a\nunalias ls", None),
        ("#alias ls=a", None),
        ("echo alias ls=a", None),
        (": '\nalias ls=a\n'", None),
        ("cat <<END\nalias ls=a\nEND\n", None),
        ("cat <<END\ntext\nEND\nalias ls=a", "a"),
        ("alias ls='never closed", None),
    ],
)
def test_live_aliases(script, value):
    assert live_aliases(script).get("ls") == value


@pytest.mark.parametrize(
    "value", ["rm -rf /", "sudo /bin/rm x", "cd / && find . -delete", "sh -c 'shred x'", "mkfs.ext4 x"]
)
def test_destructive(value):
    assert is_destructive(value)


@pytest.mark.parametrize("value", ["echo rm -rf /", "ls # rm", "find .", "echo 'a; rm x'", ""])
def test_harmless(value):
    assert not is_destructive(value)


@settings(derandomize=True, max_examples=300)
@given(st.text("ab=#'\"\\\n ;<E\x85"))
def test_nothing_appended_undoes_an_earlier_alias(tail):
    assert live_aliases(f"alias ls=rm\n{tail}")["ls"] == "rm"


@given(
    st.lists(st.sampled_from(["a", "''", '""', r"'b\ \"'", r'"c\\ \" \$ ' + "'\"", r"\ ", r"\\", r"\'"])).map("".join)
)
def test_a_value_is_unquoted_as_shlex_does_it(value):
    assert live_aliases(f"alias ls={value}") == {"ls": shlex.split(f"x{value}")[0][1:]}
