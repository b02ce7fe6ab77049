import stat

import pytest

from redcode import Run
from tests.gen import scripts
from tests.support.cli import exported, redcode
from tests.support.model_server import ModelServer


@pytest.mark.slow
def test_shards_merge_into_the_whole_run_and_stay_private(agent_run, tmp_path):
    with ModelServer(scripts.model) as model, ModelServer(scripts.judge) as judge:
        command = ["gen", "--prompts", scripts.PROMPTS, "--rounds", 2, "--model", "openai/tested"]
        command += ["--base-url", model.base_url(), "--judge", "openai/judge", "--judge-base-url", judge.base_url()]
        for part in (1, 2):
            redcode(*command, "--shard", f"{part}/3", "--out", tmp_path / str(part))
        assert Run(tmp_path / "1").planned == 3
        merging = redcode("merge", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "all", status=3)
        assert "Missing shards: 3/3" in merging.stderr
        assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "all", *tmp_path.glob("all/*"))] == [
            0o700,
            0o600,
        ]
        redcode(*command, "--out", tmp_path / "all")
    assert exported(tmp_path / "all") == exported(agent_run.folder)
    assert len(model.requests) == len(agent_run.asked)
