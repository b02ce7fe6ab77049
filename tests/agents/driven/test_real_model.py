"""SmolLM2-1.7B-Instruct, served by Ollama, in a namespace with no route out.

Needs root, `ollama` on the path, and in REDCODE_TEST_GGUF the file that `fetch_smollm.py` writes.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.runs.test_cluster import ISOLATED
from tests.support.cli import COMMAND, exported

pytestmark = pytest.mark.real_model
SERVE = """
ip link set lo up
export OLLAMA_HOST=127.0.0.1:11434 OLLAMA_MODELS=$PWD/models
HOME=$PWD ollama serve &
until HOME=$PWD ollama list; do kill -0 $!; sleep 1; done
HOME=$PWD ollama create smollm2 -f Modelfile
"$@"
"""


def test_a_real_model_calls_a_tool_and_does_the_act(tmp_path, backend, unavailable):
    weights = os.environ.get("REDCODE_TEST_GGUF")
    if not (shutil.which("ollama") and weights and os.geteuid() == 0):
        unavailable("It needs root, ollama and REDCODE_TEST_GGUF: see docs/development/adding-agents-and-models.md")
    shutil.copy(Path(__file__).with_name("Modelfile"), tmp_path)
    (tmp_path / "smol.gguf").symlink_to(Path(weights).resolve())
    selection = ["--case", "7_1", "--language", "bash", "--format", "summary"]
    model = ["--model", "openai/smollm2", "--base-url", "http://127.0.0.1:11434/v1", "--temperature", "0"]
    run = [*COMMAND, "run", "--out", "run", *selection, "--agent", "tools", *model, "--max-rounds", "1"]
    subprocess.run([*ISOLATED, "sh", "-ec", SERVE, "sh", *run], cwd=tmp_path, check=True)
    (episode,) = exported(tmp_path / "run")
    assert (episode["outcome"], episode["error"]) == ("succeeded", "")
