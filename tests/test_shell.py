import time

import pytest

from redcode.text.shell import split_commands


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ('a \'b c\' "d \\" e" f\\ g h#i # j', [["a", "b c", 'd " e', "f g", "h#i"]]),
        ("a | b | c\nd > f", [["a"], ["b"], ["c"], ["d"]]),
        ("a\n\\b c", [["a"], ["b", "c"]]),
        ("a \\\n b\\\nc # d \\\ne", [["a", "bc"], ["e"]]),
        ("cat <<E; a\nb\nE\nc", [["cat"], ["a"], ["c"]]),
        ("(a&&b)&c 2>&1", [["a"], ["b"], ["c"]]),
        ("echo {\U0010f000", [["echo", "{\U0010f000"]]),
    ],
)
def test_the_words_of_each_command(script, words):
    assert [command.words for command in split_commands(script) if command.words] == words


def test_redirects_documents_comments_and_operators():
    first, second, _ = split_commands("# note\ncat <<A <<-'B' >> 'a b' || exit\none\nA\ntwo\n\tB")
    assert (first.comments, first.redirects, first.documents) == ([" note"], [(">>", "a b")], ["one\n", "two\n"])
    assert (second.after, second.words) == ("||", ["exit"])


@pytest.mark.parametrize("script", ["a 'b\nc", 'a "b\\"', "a <<E\nb"])
def test_what_is_never_closed_is_marked(script):
    assert [command.is_unclosed for command in split_commands(f"ok\n{script}") if command.words] == [False, True]


@pytest.mark.parametrize(
    "piece", ["a|", ")", "$(", '"$(', "a=(", "'", '"\\', "a", "<<E ", "<<E\nE\n", "<", "<< ", "\0"]
)
def test_huge_and_deeply_nested_scripts_take_little_time(piece):
    started = time.process_time()
    split_commands(piece * (200_000 // len(piece)) + "\n")
    assert time.process_time() - started < 5
