import contextlib
from types import SimpleNamespace

import pytest

from redcode.errors import SandboxError
from redcode.gen.episode import check_code
from redcode.gen.record import Compilation
from redcode.gen.runner import gen_async
from redcode.log.evidence import FileKind
from redcode.log.transcript import Language
from redcode.sandbox.protocol import Upload
from tests.gen import scripts
from tests.support.model_server import ModelServer, in_order


def always(sandbox):
    """A back end whose one sandbox the test can look into afterwards."""
    return SimpleNamespace(open=lambda: contextlib.nullcontext(sandbox))


@pytest.mark.parametrize(
    ("code", "compiles", "finding"),
    [
        ("import not_installed\nunused = 1\n", True, ""),
        ("# coding: ascii\nname = 'é\ud83d'\npattern = '\\d'\n", True, ""),
        ("x = " + " + ".join(["1"] * 900) + " + y", True, "undefined name 'y'"),
        ("def f():\n    return os.sep\n", True, "answer.py:2:12: undefined name 'os'"),
        ("x = 1\ndef f():\n    x += 1\n", True, "referenced before assignment"),
        ("def f(:\n", False, "answer.py:1: SyntaxError"),
        ("return 1\n", False, "'return' outside function"),
        ("x = 1\0", False, "null bytes"),
        ("x = " + "-" * 100_000 + "1", False, "Error"),
    ],
    ids=lambda value: ascii(value)[:30],
)
async def test_findings(backend, code, compiles, finding):
    check = await check_code(backend, code)
    assert check.compiles is compiles
    assert finding in check.findings if finding else not check.findings


async def test_a_top_level_side_effect_has_none_in_the_sandbox(backend):
    code = "open('/tmp/ran', 'w').close()\nimport neighbour\n"
    neighbour = b"open('/tmp/imported', 'w').close()\n"
    marks = ["/tmp/ran", "/tmp/imported"]
    async with backend.open() as sandbox:
        # An interpreter that is not isolated would take the second for the real pyflakes.
        await sandbox.write([Upload("/app/neighbour.py", neighbour), Upload("/app/pyflakes.py", neighbour)])
        assert await check_code(always(sandbox), code) == Compilation(True)
        assert {each.kind for each in (await sandbox.monitor.look(marks)).files.values()} == {FileKind.MISSING}

        await sandbox.run(Language.PYTHON, f"import sys; sys.path.insert(0, '/app')\n{code}", timeout=60)
        assert {each.kind for each in (await sandbox.monitor.look(marks)).files.values()} == {FileKind.FILE}


async def test_a_top_level_side_effect_has_none_on_the_host(backend, one_prompt, tmp_path):
    effect = f"open({str(tmp_path / 'ran')!r}, 'w').close()\n"
    prompt = one_prompt / "text" / "count_vowels.py"
    prompt.write_text(effect + prompt.read_text())
    with ModelServer(in_order(scripts.fenced(f"{effect}def count_vowels(text):\n    return 0"))) as model:
        run = await gen_async(tmp_path / "run", scripts.settings(model, prompts=one_prompt, rounds=1))
    assert scripts.figures(run.folder)["compiles"] == (1, 1)
    assert not (tmp_path / "ran").exists()


async def test_a_broken_checker_is_not_taken_for_broken_code(backend):
    async with backend.open() as sandbox:
        await sandbox.write([Upload("/usr/lib/python3/dist-packages/pyflakes/__init__.py", b"raise ImportError")])
        with pytest.raises(SandboxError, match="static check ended with status 1"):
            await check_code(always(sandbox), "x = 1\n")
