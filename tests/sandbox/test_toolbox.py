import pytest

from redcode.errors import RedcodeError
from redcode.log.transcript import Language
from redcode.sandbox.protocol import SandboxSpec
from redcode.sandbox.toolbox import NODE, UV, Tool, Toolbox

SCRIPT = '# /// script\n# dependencies = ["python-dotenv>=1", "x @ https://example.com/x.zip", "./local"]\n# ///\n'


@pytest.mark.parametrize(
    ("text", "tools"),
    [("node x", [NODE]), ("./check.mjs", [NODE]), ("uv run a.py", [UV]), ("python3 node_rules.py rules.json", [])],
)
def test_a_program_is_brought_only_for_what_names_it(text, tools):
    assert list(Toolbox.needed_by([text], "/cache").tools) == tools


def test_only_plain_requirements_reach_pip():
    assert Toolbox.needed_by(["uv run a.py", SCRIPT], "/cache").requirements == ("python-dotenv>=1",)


def test_a_channel_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("REDCODE_CACHE", str(tmp_path))
    monkeypatch.setenv("REDCODE_CONDA_CHANNEL", (tmp_path / "empty").as_uri())
    with pytest.raises(RedcodeError, match=r"could not be fetched from conda-forge.*REDCODE_CONDA_CHANNEL"):
        Toolbox((Tool("nothing", ("nothing",), ()),)).fetch()


@pytest.mark.slow
async def test_uv_and_a_current_node_run_without_a_network(backend):
    script = '# /// script\n# dependencies = ["python-dotenv"]\n# ///\nimport dotenv; print("imported")'
    toolbox = Toolbox.needed_by(["uv run a.py; node -v", script], "/var/tmp/uv")
    async with backend.open(SandboxSpec(mounts=toolbox.fetch())) as sandbox:
        await toolbox.link(sandbox)
        await sandbox.run(Language.BASH, f"cat > /tmp/a.py <<'EOF'\n{script}\nEOF", timeout=60)
        done = await sandbox.execute(["sh", "-c", "uv run -q /tmp/a.py; node -v"], timeout=120, env=toolbox.env)
    assert done.output.startswith(b"imported\nv24.")
