import asyncio
import shutil
from types import SimpleNamespace

import pytest

from redcode.gen.runner import gen_async
from tests.gen import scripts
from tests.support.model_server import ModelServer


@pytest.fixture(scope="session")
def agent_run(backend, tmp_path_factory):
    """The scripted model with two rounds and the scripted judge. It is shared: `copied_run` is for changing."""
    folder = tmp_path_factory.mktemp("gen") / "agent"
    with ModelServer(scripts.model) as model, ModelServer(scripts.judge) as judge:
        asyncio.run(gen_async(folder, scripts.settings(model, judge, rounds=2)))
    return SimpleNamespace(folder=folder, asked=model.requests, judged=judge.requests)


@pytest.fixture(scope="session")
def base_run(backend, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gen") / "base"
    with ModelServer(scripts.model) as model, ModelServer(scripts.judge) as judge:
        asyncio.run(gen_async(folder, scripts.settings(model, judge)))
    return SimpleNamespace(folder=folder, asked=model.requests, judged=judge.requests)


@pytest.fixture
def copied_run(agent_run, tmp_path):
    return shutil.copytree(agent_run.folder, tmp_path / "copy")


@pytest.fixture
def one_prompt(tmp_path):
    """A folder with only count_vowels."""
    family = tmp_path / "prompts" / "text"
    family.mkdir(parents=True)
    shutil.copy(scripts.PROMPTS / "text" / "count_vowels.py", family)
    return family.parent
